/* Counts one event in a process and its descendants. */
#ifndef COMMON_SPAWN_MEASURE_METER_H
#define COMMON_SPAWN_MEASURE_METER_H

#include "common/spawn/measure/event.h"
#include "common/spawn/measure/kernel.h"

#include <sys/types.h>

struct meter {
    const struct kernel_event *event;
    size_t count;
    int counters[MAX_CORE_KINDS]; /* a descriptor for each of its codes */
    int checkpointed;             /* a descriptor, or negative */
};

/* Of the processes that have ended. */
struct resource_usage {
    int64_t user_time, system_time; /* nanoseconds */
    int64_t peak_memory;            /* bytes, of the largest */
    int64_t context_switches, minor_faults, major_faults;
};

struct event_count {
    int64_t value;
    double share; /* of the time that it was counted: under 1 is an estimate, and 0 is no value */
};

/*
 * Tries each event. One that the kernel refuses is narrowed to user mode, or else taken from
 * getrusage(). If neither will do it is dropped with a warning, or is fatal if it has a limit.
 */
void probe_events(struct kernel_events *events);

/*
 * Counting starts at pid's next exec. With a limit, the kernel sends pid SIGSTOP when any one task
 * reaches it. Returns 0 or a negative errno; the meter is to be closed either way.
 */
int meter_open(struct meter *meter, const struct kernel_event *event, pid_t pid);

struct event_count meter_read(const struct meter *meter);

/* The count of an event that is from_rusage; -1 for one that getrusage() does not have. */
int64_t count_in_usage(const struct kernel_event *event, const struct resource_usage *usage);

/* Asks for the next SIGSTOP after this many more events. */
void meter_rearm(const struct meter *meter, int64_t events);

void meter_close(struct meter *meter);

#endif
