/*
 * The work.* series of a call graph. They are of the program's own functions: what libc does counts
 * in the function that called it. No instruction is lost or counted twice on the way.
 */
#ifndef COMMON_SPAWN_MEASURE_WORK_H
#define COMMON_SPAWN_MEASURE_WORK_H

#include "common/spawn/measure/callgrind.h"
#include "profile/label.h"
#include "snapshot/snapshot.h"

/* With debugging information a series' help ends in this, and FILE:LINE. */
#define PLACE_IN_HELP ", most at "

/*
 * Adds them under the snapshot's last origin, and uses the graph up. A source file is named from
 * the directory that the command ran in, or by its base name if it lies elsewhere.
 */
void add_work_series(struct ctr_snapshot *snapshot, struct call_graph *graph,
                     const char *directory);

/*
 * The label "function", which is the same in every build of a program. A Rust symbol holds hashes
 * of how it was built, so its label is its path in the source. symbol may be NULL. object is the
 * base name of the executable or library that it is in.
 */
void label_function(char label[CTR_LABEL_SIZE], const char *symbol, const char *object);

#endif
