/* Adds up a run's arenas by program, and joins the totals of several runs. */
#ifndef COMMON_SPAWN_MEASURE_TOTALS_H
#define COMMON_SPAWN_MEASURE_TOTALS_H

#include "snapshot/filter.h"

struct run_totals {
    const struct ctr_filter *filter;
    struct ctr_snapshot snapshot;
    size_t weight, merged_weight; /* how many series and origins it holds, and held once merged */
    size_t outliving;             /* arenas that were still live at the end */
    bool run_has_ended;
};

/* Adds in the arenas that have ended, and removes them, so that they do not pile up. */
void totals_sweep(struct run_totals *totals, const char *directory);

/* Adds in the live ones too, and leaves the snapshot merged. */
void totals_end(struct run_totals *totals, const char *directory);

/*
 * Fills an empty snapshot with each series of any of the merged runs. With several, a series has
 * each run's reading, zero where it was missing, and its own is the median run's.
 */
void join_runs(struct ctr_snapshot *joined, const struct ctr_snapshot *runs, size_t count);

#endif
