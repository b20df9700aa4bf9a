/*
 * --instructions: runs a command under valgrind's callgrind, and gathers the profiles that its
 * processes write into the run's directory. A process whose profile is missing or damaged is a
 * loss.
 */
#ifndef COMMON_SPAWN_MEASURE_INSTRUCTIONS_H
#define COMMON_SPAWN_MEASURE_INSTRUCTIONS_H

#include "common/base/text.h"
#include "common/spawn/child.h"
#include "common/spawn/measure/callgrind.h"
#include "snapshot/snapshot.h"

/* Dies, saying what to install, if there is no valgrind. */
void require_valgrind(void);

/*
 * Changes a child, which has its command and its directory, to run under valgrind.
 *
 * valgrind gives every run the same addresses. A count that depends on them, as with a hash table
 * keyed by address, would seem steady, and then leap at any change. So each layout puts the stack
 * and the heap somewhere else, and layout 0 is valgrind's own.
 */
void run_under_valgrind(struct child *child, unsigned layout, struct ctr_pool *pool);

struct profiled_program {
    char *name;
    struct call_graph graph;
};

/* The profiles of one run. */
struct profiles {
    const char *directory, *working_directory;
    int notifications; /* readable when there may be a profile to gather */
    LIST(struct profiled_program) programs;
    struct text messages; /* valgrind's own */
    const char *trouble;  /* why some work is not counted, or NULL */
};

/* Call it before the run starts. Both directories' paths are absolute. */
void profiles_begin(struct profiles *profiles, const char *directory,
                    const char *working_directory);

/* Reads and removes those that have been written. Call it as soon as there are notifications. */
void profiles_gather(struct profiles *profiles);

/*
 * Adds the work.* series and any loss to the run's totals, and releases the profiles. If the run
 * failed, what valgrind had to say goes to stderr.
 */
void profiles_end(struct profiles *profiles, struct ctr_snapshot *run, bool run_failed);

#endif
