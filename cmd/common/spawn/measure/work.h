/*
 * The work.* series of a call graph. They are of the program's own functions: what libc does counts
 * in the function that called it. No instruction is lost or counted twice on the way.
 */
#ifndef COMMON_SPAWN_MEASURE_WORK_H
#define COMMON_SPAWN_MEASURE_WORK_H

#include "common/spawn/measure/callgrind.h"
#include "snapshot/snapshot.h"

/* With debugging information a series' help ends in this, and FILE:LINE. */
#define PLACE_IN_HELP ", most at "

/*
 * Adds them under the snapshot's last origin, and uses the graph up. A source file is named from
 * the directory that the command ran in, or by its base name if it lies elsewhere.
 */
void add_work_series(struct ctr_snapshot *snapshot, struct call_graph *graph,
                     const char *directory);

#endif
