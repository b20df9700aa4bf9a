/*
 * An instance's share of a series: what its own arena holds. Whatever changes a total goes through
 * here, which keeps this true at every sample: the total less the rest is the primary's share.
 */
#ifndef COMMON_HISTORY_LEDGER_SHARE_H
#define COMMON_HISTORY_LEDGER_SHARE_H

#include "common/history/ledger/fields.h"
#include "common/history/ledger/ledger.h"

bool instance_has_series(const struct instance *instance, const struct series *series);

/*
 * Gives a live instance a share of zeros in a series, which is made if the program lacks it. If it
 * has a share already, nothing changes. It is for the caller to see that there is room.
 */
struct series *share_open(struct instance *instance, const struct ctr_series *definition);

/* Takes in what the instance's arena now holds. A gauge's reading is NULL while it is absent. */
void share_update(struct instance *instance, struct series *series,
                  const struct ctr_reading *reading);

/*
 * For the commonest case by far, a counter of a program that runs as one process: the one tally
 * that its rises from that reading need be added to, in place of share_update(). Otherwise NULL.
 */
struct tally *share_shortcut(const struct instance *instance, const struct series *series,
                             uint64_t read);

/* What ending, or turning out not to have, does to each of the instance's series. */
void shares_end(struct instance *instance);
void shares_return(struct instance *instance);

/* Drops the values that the ledger has kept from the program's lasting arenas. */
void program_release_values(struct program *program);

/* Has an instance go on from another's share of the same arena, with nothing added to the total. */
void share_carry_over(struct instance *instance, struct series *series,
                      const struct instance *earlier, const struct series *earlier_series);

/* Makes the share that much, whatever the total is. For a migration. */
void share_overwrite(struct instance *instance, struct series *series, const struct numbers *share);

/* The share at a sample or NOW. It is all zeros before the instance had the series. */
void share_read(struct past_reader *past, const struct instance *instance,
                const struct series *series, int64_t sample, struct numbers *share);

/* The tally from whose history that comes, besides the total's; or NULL. */
const struct tally *share_tally(const struct instance *instance, const struct series *series);

/* Deletes a live instance's shares of the series that are doomed. */
void shares_delete_doomed(struct instance *instance);

/* Deletes all shares of an instance that has ended. */
void shares_delete(struct instance *instance);

/* Frees their memory, and leaves the tallies. */
void shares_free(struct instance *instance);

/* As program_restore(). A primary has a series that it made with no tally, which is NULL then. */
void share_restore(struct instance *instance, struct series *series, struct tally *tally,
                   int64_t after);

#endif
