/*
 * Measures runs of a command: its arenas' totals, its time and memory, and kernel events.
 *
 * A run is made in one or two passes. The native pass gives all of those, and its allocations. The
 * pass under valgrind gives its instructions. They cannot be one: valgrind's own work would be in
 * the times and events, and our counting of allocations in the instructions.
 *
 * The directory and the totals belong to a second process, the collector. So the directory is
 * removed even if we are killed, reading arenas never delays a --stop-after, and the process that
 * forks the command stays small: the kernel counts its size in the command's peak memory.
 */
#ifndef COMMON_SPAWN_MEASURE_COLLECTOR_H
#define COMMON_SPAWN_MEASURE_COLLECTOR_H

#include "common/spawn/measure/replay.h"
#include "common/spawn/measure/run.h"
#include "snapshot/filter.h"

/* Runs are totalled in groups, one for each command that is measured. */
#define MAX_GROUPS 2

struct measurement {
    /* From MEASURE_OPTIONS. */
    struct kernel_events events;
    int64_t repeats;
    bool allocations, instructions;

    const struct ctr_filter *filter;
    char **commands[MAX_GROUPS];                 /* the second may be NULL */
    const char *working_directories[MAX_GROUPS]; /* absolute; or NULL for our own */
    struct child child; /* a pattern for each run's; its output is the caller's to set */

    /*
     * Called in the collector, with each group's totals: see join_runs(). It may take them over. It
     * returns the status for collector_finish() to return.
     */
    int (*report)(struct ctr_snapshot totals[MAX_GROUPS]);

    /* Called in the same way for collector_has_enough(), in a process that then ends. */
    bool (*is_enough)(struct ctr_snapshot totals[MAX_GROUPS]);

    struct input_replay replay;
    unsigned layouts_used[MAX_GROUPS]; /* see run_under_valgrind() */
};

option_taker take_repeats; /* int64_t */

/* clang-format off */
#define MEASURE_OPTIONS(measurement) \
    {'r', "repeat", "N", "run N times, and keep each run's values", take_repeats, \
     &(measurement)->repeats}, \
    {0, "allocations", NULL, "count heap allocations, by function", take_flag, \
     &(measurement)->allocations}, \
    {0, "instructions", NULL, "count instructions and system calls, by function", take_flag, \
     &(measurement)->instructions}, \
    {'e', "event", "EVENT,...", "count kernel and hardware events", take_events, \
     &(measurement)->events}, \
    {0, "stop-after", "EVENT=N", "kill the command once it has caused N events", take_stop_after, \
     &(measurement)->events}
/* clang-format on */

/* Each of these exits if the collector has failed. There is one collector in a program. */

/* Drops the events that cannot be counted, holds signals, and starts the collector. */
void collector_start(struct measurement *measurement);

/* Runs a group's command once, in a new directory. Its totals are kept unless it is a warm-up. */
struct ctr_ending collector_run(struct measurement *measurement, int group, bool warm_up);

/* Whether the runs so far will do for the report. More may follow in either case. */
bool collector_has_enough(void);

/* Restores signals, and returns the report's status once it is out. */
int collector_finish(void);

/* Ends the collector with no report, and waits until the directory has gone. So does exit(). */
void collector_dismiss(void);

#endif
