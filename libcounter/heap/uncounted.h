/*
 * Records the programs whose allocations will not all be counted, so that the tools can warn of
 * them: this one as it starts, and each that it goes on to run.
 */
#ifndef CTR_HEAP_UNCOUNTED_H
#define CTR_HEAP_UNCOUNTED_H

#include "heap/obstacle.h"

struct ctr_launch {
    const char *file;
    bool searches_path; /* as execvp does */
    char *const *environment;
};

/* Looks at a program that is about to be run. Keeps errno, and is safe after fork and vfork. */
void ctr_heap_check_launch(struct ctr_launch launch);

/* Records an obstacle that this program has met. Keeps errno. */
void ctr_heap_report(enum ctr_obstacle obstacle);

#endif
