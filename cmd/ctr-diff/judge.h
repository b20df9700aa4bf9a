/* Holds the two sides against one limit. It can hold only where the evidence for it is complete. */
#ifndef CTR_DIFF_JUDGE_H
#define CTR_DIFF_JUDGE_H

#include "ctr-diff/check.h"
#include "ctr-diff/sides.h"

/* How one limit fared. It has either trouble, or at least one check. */
struct limit_result {
    const struct limit *limit;
    enum verdict verdict; /* the worst */
    const char *trouble;  /* a sentence that names the limit, and says what is lacking */

    LIST(struct limit_check) checks;     /* in the order of the series */
    size_t verdicts[VERDICT_BROKEN + 1]; /* how many checks have each */

    /* The checks that were noise or worse: the worst verdict first, and then the furthest out. */
    LIST(const struct limit_check *) breaches;
};

/* The result's text and runs come from the pool. */
struct limit_result judge_limit(struct ctr_pool *pool, const struct sides *sides,
                                const struct limit *limit);

void limit_result_release(struct limit_result *result);

#endif
