/* Makes snapshots of runs: what their arenas and the kernel counted, and several runs joined. */
#ifndef COMMON_SPAWN_MEASURE_TOTALS_H
#define COMMON_SPAWN_MEASURE_TOTALS_H

#include "common/spawn/measure/run.h"
#include "snapshot/filter.h"
#include "snapshot/snapshot.h"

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

/*
 * Adds the run.* and perf.* series, which come from the kernel, to each run's snapshot, and records
 * there how the run ended. In the first, an event that was estimated gets a warning, and one that
 * was never counted is a loss.
 */
void add_run_series(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                    const struct kernel_events *events, const char *program);

bool is_run_series(const struct ctr_series *series);

#endif
