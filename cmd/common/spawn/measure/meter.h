/* Counts one event in a process and its descendants. */
#ifndef COMMON_SPAWN_MEASURE_METER_H
#define COMMON_SPAWN_MEASURE_METER_H

#include "common/spawn/measure/event.h"

#include <sys/types.h>

struct meter {
    const struct kernel_event *event;
    int plain, checkpointed; /* descriptors; negative if not open */
};

struct event_count {
    int64_t value;
    double share; /* of the time that it was counted: under 1 is an estimate, and 0 is no value */
};

/*
 * Tries each event. One that may not count in the kernel is narrowed to user mode; one that cannot
 * count is dropped with a warning, or is fatal if it has a limit.
 */
void probe_events(struct kernel_events *events);

/*
 * Counting starts at pid's next exec. With a limit, the kernel sends pid SIGSTOP when any one task
 * reaches it. Returns 0 or a negative errno; the meter is to be closed either way.
 */
int meter_open(struct meter *meter, const struct kernel_event *event, pid_t pid);

struct event_count meter_read(const struct meter *meter);

/* Asks for the next SIGSTOP after this many more events. */
void meter_rearm(const struct meter *meter, int64_t events);

void meter_close(struct meter *meter);

#endif
