/*
 * The tools' half of --allocations. The counting is done by a library that is preloaded into the
 * command (libcounter/heap). This finds that library, and afterwards makes sure that whatever it
 * could not count is warned of, and never passes for a count of zero.
 */
#ifndef COMMON_SPAWN_MEASURE_ALLOCATIONS_H
#define COMMON_SPAWN_MEASURE_ALLOCATIONS_H

#include "snapshot/snapshot.h"

/* The value for the command's LD_PRELOAD, to free(). Dies if the library cannot be found. */
char *allocations_preload(void);

/*
 * Merging adds gauges up, but the peak of a program that ran twice is the higher of the two. So
 * call this first, to set the others to 0.
 */
void keep_highest_peaks(struct ctr_snapshot *run);

/*
 * Adds a loss to a run's totals for each program that could not be counted, and removes the
 * series by which the library reported those. So call it before any filter. program is the
 * command's name, as it was given to execvp. The totals need merging afterwards.
 */
void allocations_review(struct ctr_snapshot *run, const char *program);

#endif
