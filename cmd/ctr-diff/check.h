/* Holds one change against one limit, and puts the outcome in words. */
#ifndef CTR_DIFF_CHECK_H
#define CTR_DIFF_CHECK_H

#include "ctr-diff/cause.h"
#include "ctr-diff/limit.h"

struct limit_check {
    struct change change;  /* its verdict is this limit's */
    ctr_value excess;      /* how far AFTER is above what is allowed, or below it if negative */
    double p;              /* of the test for noise; NAN where none was needed */
    struct causes *causes; /* of a total that is past its bound, or NULL */
};

struct limit_check check_limit(const struct limit *limit, const struct change *change);

/* A phrase on one line: the series, what it did, by how much that misses the limit, and why. */
void text_add_check(struct text *text, const struct limit_check *check);

#endif
