/*
 * What can keep a program's allocations from being counted. The preloaded library looks at each
 * program that is about to be run, and the tools look at the first; so this is linked into both.
 * It uses neither malloc nor stdio.
 *
 * The library tells the tools of what it finds by a counter, heap.uncounted{command,reason}.
 */
#ifndef CTR_HEAP_OBSTACLE_H
#define CTR_HEAP_OBSTACLE_H

#include <limits.h>
#include <stdbool.h>

#define CTR_HEAP_LIBRARY "libcounter-heap.so"

enum ctr_obstacle {
    CTR_OBSTACLE_NONE,
    CTR_OBSTACLE_STATIC,      /* it has no loader to preload anything */
    CTR_OBSTACLE_PRIVILEGED,  /* set-uid or the like, for which the loader ignores LD_PRELOAD */
    CTR_OBSTACLE_FOREIGN,     /* it is for another architecture or C library */
    CTR_OBSTACLE_ALLOCATOR,   /* its malloc is not libc's */
    CTR_OBSTACLE_ENVIRONMENT, /* it was not given our LD_PRELOAD and CTR_DIR */
    CTR_OBSTACLE_PLUGIN,      /* it opened a plug-in that does not see our malloc */
    CTR_OBSTACLE_MEMORY,      /* there was no room to keep track of its blocks */
    CTR_OBSTACLES,
};

/* The value of the label "reason". */
const char *ctr_obstacle_name(enum ctr_obstacle obstacle);

/* Whether exec could run the file. */
bool ctr_is_program(const char *path);

/* Finds the file that execvp would run. Returns false if there is none. */
bool ctr_find_program(const char *name, char path[PATH_MAX]);

/* The obstacle, if any, that shows in a program's file; for a script, in its interpreter's. */
enum ctr_obstacle ctr_obstacle_in_file(const char *path);

#endif
