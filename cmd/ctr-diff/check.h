/* Holds one change against one limit, and puts the outcome in words. */
#ifndef CTR_DIFF_CHECK_H
#define CTR_DIFF_CHECK_H

#include "ctr-diff/change.h"
#include "ctr-diff/limit.h"

/* More would bury the one that matters. */
#define MAX_CAUSES 3

struct limit_check {
    struct change change; /* its verdict is this limit's */
    ctr_value excess;     /* how far AFTER is above what is allowed, or below it if negative */
    double p;             /* of the test for noise; NAN where none was needed */

    /* For a total that is past its bound: the parts that account for most of its change. */
    struct change *causes;
    size_t cause_count;
    bool causes_are_most; /* or else the change is spread thin, and they are only the largest */
};

struct limit_check check_limit(const struct limit *limit, const struct change *change);

/* A phrase on one line: the series, what it did, by how much that misses the limit, and why. */
void text_add_check(struct text *text, const struct limit_check *check);

/* The end of that phrase: mostly function="parse" (+120), function="copy" (+40). */
void text_add_causes(struct text *text, const struct limit_check *check);

#endif
