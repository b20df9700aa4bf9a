/*
 * What the ledger knows to be missing from it. Each loss is a record with a cause and a span of
 * time, on the list of the program, the account or the whole ledger whose counts it touches.
 *
 * A list keeps its newest records as they are. Older ones of a cause are folded into one, which
 * covers all their names and times. So a loss may come to seem wider than it was, but none is ever
 * dropped, and no program's or user's losses crowd out another's.
 */
#ifndef COMMON_HISTORY_LEDGER_LOSS_H
#define COMMON_HISTORY_LEDGER_LOSS_H

#include "common/history/ledger/ledger.h"

/*
 * Of a draft, these take the cause, the name, the count and the span. One that follows closely on
 * an earlier loss of its cause and name makes that longer.
 */
void ledger_add_loss(struct ledger *ledger, struct ctr_loss draft);
void account_add_loss(struct account *account, struct ctr_loss draft);
void program_add_loss(struct program *program, struct ctr_loss draft);

/* Makes the instance's losses those that its arena now tells of, which are the snapshot's. */
void instance_set_arena_losses(struct instance *instance, const struct ctr_snapshot *snapshot);

/*
 * Sets a loss that goes on until the instance ends: that of series which countd has no room for, or
 * of an arena that it cannot reach. With a count of 0, what was missing has been counted after all.
 */
void instance_set_loss(struct instance *instance, struct ctr_loss draft);

/*
 * Ends the losses that were going on. A relay leaves its program with a stop: a loss that begins
 * once its patience has run out, and lasts until another instance has series.
 */
void instance_end_losses(struct instance *instance, int64_t time);

/* The stop that is going on, or is yet to begin; or NULL. */
struct loss_record *program_stop(const struct program *program);

/* Has the stops that begin between two times begin at the second. */
void ledger_put_off_stops(struct ledger *ledger, int64_t later_than, int64_t to);

/* A record as answers give it, with its times corrected. False if no time is then left of it. */
bool loss_describe(const struct ledger *ledger, const struct loss_record *record,
                   struct ctr_loss *loss);

bool losses_include(const struct loss_records *records, enum ctr_loss_cause cause);

/* As program_restore(), with the description after the program's id, which was 0 if that is NULL.
 */
void loss_restore(struct ledger *ledger, struct program *program, struct tally *tally,
                  struct cursor *in);

void program_delete_losses(struct program *program);

#endif
