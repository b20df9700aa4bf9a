/* One run of a command, with the kernel's counters attached. */
#ifndef COMMON_SPAWN_MEASURE_RUN_H
#define COMMON_SPAWN_MEASURE_RUN_H

#include "common/spawn/child.h"
#include "common/spawn/measure/meter.h"
#include "snapshot/snapshot.h"

/* What the kernel says of a run. It is sent to the collector, so it must hold no pointer. */
struct run_outcome {
    struct ctr_ending ending;
    bool is_timed; /* or else the next two are valgrind's */
    int64_t wall_time;
    struct resource_usage usage;
    struct event_count counts[MAX_EVENTS]; /* in the order of the events */
};

/* Forks and runs the child, counting the events. Dies if it cannot be started. */
void run_with_meters(struct child *child, const struct kernel_events *events,
                     struct run_outcome *outcome);

#endif
