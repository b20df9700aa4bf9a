/* Shows C++ functions' names as they are in the source. */
#ifndef CTR_DIFF_DEMANGLE_H
#define CTR_DIFF_DEMANGLE_H

#include "ctr-diff/diff.h"

/*
 * Rewrites the labels of all that is about to be printed. It comes after the comparison, so that
 * selectors and limits mean the same with it and without.
 */
void demangle_diff(struct diff *diff);

#endif
