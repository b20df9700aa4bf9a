/* Holds one change against one limit. */
#ifndef CTR_DIFF_CHECK_H
#define CTR_DIFF_CHECK_H

#include "ctr-diff/change.h"
#include "ctr-diff/limit.h"

struct check {
    struct change change; /* its verdict is this limit's */
    ctr_value excess;     /* how far AFTER is above what is allowed, or below it if negative */
    double p;             /* of the test for noise; NAN where none was needed */
};

struct check check_limit(const struct limit *limit, const struct change *change);

/* A phrase on one line: the series, what it did, and by how much that misses the limit. */
void text_add_check(struct text *text, const struct check *check);

#endif
