/* The run.* and perf.* series, which come from the kernel and not from arenas. */
#ifndef COMMON_SPAWN_MEASURE_RUN_SERIES_H
#define COMMON_SPAWN_MEASURE_RUN_SERIES_H

#include "common/spawn/measure/run.h"
#include "snapshot/snapshot.h"

/*
 * Adds them to each run's snapshot, and records there how the run ended. An event that was
 * estimated or never counted gets a warning in the first.
 */
void add_run_series(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                    const struct kernel_events *events, const char *program);

bool is_run_series(const struct ctr_series *series);

#endif
