/* Adds up the series of one program and name for a sum() limit, and finds what moved the sum. */
#ifndef CTR_DIFF_TOTAL_H
#define CTR_DIFF_TOTAL_H

#include "common/base/list.h"
#include "ctr-diff/check.h"

/* The changes of the series that make up a total. They have one program, name and statistic. */
typedef LIST(struct change) total_parts;

/* The change of their sum, with memory from the pool. Dies if they cannot be added up. */
struct change add_up_parts(struct ctr_pool *pool, const struct limit *limit,
                           const total_parts *parts);

/* Sets the causes of a total's check that is past its bound. It reorders the parts. */
void find_causes(struct ctr_pool *pool, struct limit_check *check, total_parts *parts);

#endif
