/*
 * The label "function" in a run's totals, which is the same in every build of a program. A Rust
 * symbol holds hashes of how it was built, so its label is its path in the source. The libraries
 * that count by function cannot do that themselves, since they may depend only on libc.
 */
#ifndef COMMON_SPAWN_MEASURE_FUNCTION_LABEL_H
#define COMMON_SPAWN_MEASURE_FUNCTION_LABEL_H

#include "profile/label.h"
#include "snapshot/snapshot.h"

/* symbol may be NULL. object is the base name of the executable or library that it is in. */
void label_function(char label[CTR_LABEL_SIZE], const char *symbol, const char *object);

/* Relabels the Rust functions that libcounter-heap counted. The snapshot then needs merging. */
void relabel_rust_functions(struct ctr_snapshot *snapshot);

#endif
