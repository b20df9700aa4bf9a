/* The run.* and perf.* series, which come from the kernel and not from arenas. */
#ifndef COMMON_SPAWN_MEASURE_RUN_SERIES_H
#define COMMON_SPAWN_MEASURE_RUN_SERIES_H

#include "common/spawn/measure/run.h"
#include "snapshot/snapshot.h"

/* Adds them to each run's snapshot, and warns of events that were estimated or never counted. */
void add_run_series(struct ctr_snapshot *runs, const struct run_outcome *outcomes, size_t count,
                    const struct kernel_events *events, const char *program);

#endif
