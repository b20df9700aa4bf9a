/* A program's series. Each is kept once, however many arenas define it. */
#ifndef COMMON_HISTORY_LEDGER_SERIES_H
#define COMMON_HISTORY_LEDGER_SERIES_H

#include "common/history/ledger/ledger.h"

/* A remainder's only label. */
#define REMAINDER_KEY "_forgotten"
#define REMAINDER_VALUE "true"

/* The definition's text must be as a snapshot has it: valid UTF-8, with sorted labels. */
struct series *series_find(const struct program *program, const struct ctr_series *definition);

/* The program must not have it yet. creator is the primary, if that is about to get it; or NULL. */
struct series *series_create(struct program *program, const struct ctr_series *definition,
                             const struct instance *creator);

/* Gives the series the category, title and help of a newer definition. */
void series_set_help(struct series *series, const struct ctr_series *definition);

/* Adds to one of the program's series of health. What is old shows as no increase. */
void program_add_health(struct program *program, enum health health, int64_t amount, bool is_old);

bool series_is_health(const struct series *series);

/* Finds or makes the remainder of the series' name and kind. */
struct series *series_remainder(const struct series *series);

/* Whether it is a value whose lasting arena was lost, as by a reboot, and not removed. */
bool series_is_kept(const struct series *series);

/* Whether its program has run again without it, and it is not kept. */
bool series_is_stale(const struct series *series);

/* Deletes its tallies, and frees it. The caller takes it off the program's list. */
void series_delete(struct series *series);

/* Makes scrapers see the program's counts start again from 0. */
void program_reset_for_scrapers(struct program *program);

/* As program_restore(), with the description after the program's id. *creator gets an id, or 0. */
struct series *series_restore(struct program *program, struct tally *tally, struct cursor *in,
                              uint64_t *creator);

/* Likewise, after the id of the series, which may be NULL. */
void help_restore(struct series *series, struct tally *tally, struct cursor *in);

#endif
