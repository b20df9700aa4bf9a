/*
 * What changed between two snapshots, and how that stands with the limits. Working this out prints
 * nothing, so that --exec can do it again as its runs come in.
 */
#ifndef CTR_DIFF_DIFF_H
#define CTR_DIFF_DIFF_H

#include "ctr-diff/judge.h"

struct diff {
    /* What is asked. The selection chooses rows to show, and hides nothing from a limit. */
    struct sides sides;
    struct limits limits;
    struct request selection;
    bool unchanged, only_limits;

    /* What is found. */
    LIST(struct change) changes;       /* the rows */
    LIST(struct limit_result) results; /* one for each limit */
    LIST(struct ctr_mark_entry) marks;
    enum verdict verdict; /* the worst of any limit */
    bool has_runs;        /* some series has several */
    struct ctr_pool pool;
};

/* Finds the changes, results and marks. Its warnings go on AFTER. */
void diff_compare(struct diff *diff);

/* Whether more runs are unlikely to change the exit status. */
bool diff_is_settled(const struct diff *diff);

/*
 * Orders the rows of two ranges of time, where nearly every series differs a little, by the least
 * change that chance cannot account for. Rows that rank alike keep their order.
 */
void rank_changes(struct change *changes, size_t count);

void diff_release(struct diff *diff);

#endif
