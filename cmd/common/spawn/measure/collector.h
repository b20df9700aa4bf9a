/*
 * Measures runs of a command: its arenas' totals, its time and memory, and kernel events.
 *
 * The directory and the totals belong to a second process, the collector. So the directory is
 * removed even if we are killed, reading arenas never delays a --stop-after, and the process that
 * forks the command stays small: the kernel counts its size in the command's peak memory.
 */
#ifndef COMMON_SPAWN_MEASURE_COLLECTOR_H
#define COMMON_SPAWN_MEASURE_COLLECTOR_H

#include "common/spawn/measure/run.h"
#include "snapshot/filter.h"

struct measurement {
    const char *program; /* that of the run.* and perf.* series */
    struct kernel_events events;
    const struct ctr_filter *filter;

    /* Called in the collector, with the totals of all runs: see join_runs(). */
    void (*report)(struct ctr_snapshot *totals);
};

/* Each of these exits if the collector has failed. There is one collector in a program. */

/* Drops the events that cannot be counted, holds signals, and starts the collector. */
void collector_start(struct measurement *measurement);

/* Runs the child once, in a new directory. */
void collector_run(const struct measurement *measurement, struct child child,
                   struct run_outcome *outcome);

/* Restores signals, and returns once the report is out. */
void collector_finish(void);

#endif
