/* Adds up the series of one program and name for a sum() limit. */
#ifndef CTR_DIFF_TOTAL_H
#define CTR_DIFF_TOTAL_H

#include "ctr-diff/check.h"

/* The change of the parts' sum, with memory from the pool. Dies if they cannot be added up. */
struct change add_up_parts(struct ctr_pool *pool, const struct limit *limit,
                           const total_parts *parts);

#endif
