/* Forgets programs, or some of their series, because their owner asks. That is no loss. */
#ifndef COMMON_HISTORY_LEDGER_RETIRE_H
#define COMMON_HISTORY_LEDGER_RETIRE_H

#include "common/base/text.h"
#include "common/history/ledger/ledger.h"
#include "snapshot/filter.h"

/*
 * Forgets the user's programs that the filter names, or everyone's for root; with selectors, only
 * those series of them. Each goes on the list, as a line. It forgets nothing, and fails, if a live
 * arena has any of it. A dry run does not count a whole program's lasting arena, which ctr-rm
 * removes in between.
 */
int ledger_retire(struct ledger *ledger, uid_t user, const struct ctr_filter *filter, bool dry_run,
                  struct text *list, struct ctr_error *error);

/* Drops the values that are kept for the user's programs that match a glob, or everyone's for root.
 */
void ledger_release_values(struct ledger *ledger, uid_t user, const char *glob);

#endif
