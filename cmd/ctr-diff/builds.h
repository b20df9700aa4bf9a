/*
 * Whether a program's counts of basic blocks can be judged, by what libcounter-blocks says of how
 * it was built. A file that counts nothing could hide any rise, and two compilers count
 * differently.
 */
#ifndef CTR_DIFF_BUILDS_H
#define CTR_DIFF_BUILDS_H

#include "ctr-diff/sides.h"

/* Why not, to free(); or NULL if they can. BEFORE matters only to a limit on the change. */
char *fault_in_builds(const struct sides *sides, const char *program, bool on_change);

#endif
