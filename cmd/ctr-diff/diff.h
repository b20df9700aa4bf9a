/* What changed between two snapshots, and how that stands with the limits. */
#ifndef CTR_DIFF_DIFF_H
#define CTR_DIFF_DIFF_H

#include "ctr-diff/check.h"
#include "ctr-diff/sides.h"

/* How one limit fared. It has at least one check. */
struct limit_result {
    const struct limit *limit;
    LIST(struct limit_check) checks;     /* in the order of the series */
    size_t verdicts[VERDICT_BROKEN + 1]; /* how many checks have each */
    size_t matched;                      /* series, with those that could not be checked */

    /* The checks that are past the bound: broken before noise, and then the furthest first. */
    LIST(const struct limit_check *) breaches;
};

struct diff {
    /* What is asked. The selection chooses rows to show, and hides nothing from a limit. */
    struct sides sides;
    struct limits limits;
    struct request selection;
    bool unchanged, ignore_missing;

    /* What is found. */
    LIST(struct change) changes;       /* the rows */
    LIST(struct limit_result) results; /* one for each limit */
    LIST(struct ctr_mark_entry) marks;
    bool has_runs; /* some series has several */
    struct ctr_pool pool;
};

/* Finds the changes, results and marks. Exits with trouble if a limit cannot be checked. */
void diff_compare(struct diff *diff);

enum verdict worst_verdict(const struct limit_result *result);

void diff_release(struct diff *diff);

#endif
