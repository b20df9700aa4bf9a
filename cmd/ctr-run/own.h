/* The run.* and perf.* series, which ctr-run measures itself. */
#ifndef CTR_RUN_OWN_H
#define CTR_RUN_OWN_H

#include "ctr-run/run.h"
#include "snapshot/snapshot.h"

/* Adds them to each run's snapshot, and warns of events that were estimated or never counted. */
void add_own_series(struct ctr_snapshot *runs, const struct outcome *outcomes, size_t count,
                    const struct events *events, const char *program);

#endif
