/*
 * Orders the rows of two ranges of time, where nearly every series differs a little, so that what
 * really changed comes first. A row ranks by the least change that chance cannot account for.
 */
#ifndef CTR_DIFF_RANK_H
#define CTR_DIFF_RANK_H

#include "ctr-diff/change.h"

/* Rows that rank alike keep their order. */
void rank_changes(struct change *changes, size_t count);

#endif
