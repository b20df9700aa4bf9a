/* Adds up a run's arenas by program, and joins the totals of several runs. */
#ifndef CTR_RUN_TOTALS_H
#define CTR_RUN_TOTALS_H

#include "snapshot/filter.h"

struct totals {
    const struct ctr_filter *filter;
    struct ctr_snapshot snapshot;
    size_t weight, merged_weight; /* series and origins: now, and after the last merge */
    size_t outliving;             /* arenas that were still live at the end */
    bool ending;
};

/* Takes in the arenas that have ended, and removes them, so that they do not pile up. */
void totals_sweep(struct totals *totals, const char *directory);

/* Takes in the rest, and leaves the snapshot merged. */
void totals_end(struct totals *totals, const char *directory);

/*
 * Fills an empty snapshot with each series of any of the merged runs. With several, a series has
 * each run's reading, zero where it was missing, and its own is the median run's.
 */
void join_runs(struct ctr_snapshot *joined, const struct ctr_snapshot *runs, size_t count);

#endif
