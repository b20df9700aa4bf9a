/* What changed between two snapshots, and how that stands with the limits. */
#ifndef CTR_DIFF_DIFF_H
#define CTR_DIFF_DIFF_H

#include "ctr-diff/check.h"
#include "ctr-diff/sides.h"

/* One limit's checks: there is at least one. */
struct checks {
    const struct limit *limit;
    struct check *items;
    size_t count, capacity;
    size_t verdicts[VERDICT_BROKEN + 1]; /* how many of each */
    size_t matched;                      /* series, with those that could not be checked */
};

struct diff {
    /* What is asked. The selection chooses rows to show, and hides nothing from a limit. */
    struct sides sides;
    struct limits limits;
    struct request selection;
    bool unchanged, ignore_missing;

    /* What is found. */
    struct {
        struct change *items;
        size_t count, capacity;
    } changes;
    struct checks *checks; /* one for each limit */
    struct {
        struct ctr_mark_entry *items;
        size_t count, capacity;
    } marks;
    bool has_runs;
    struct ctr_pool pool;
};

/* Finds the changes, checks and marks. Exits with trouble if a limit cannot be checked. */
void diff_compare(struct diff *diff);

enum verdict worst_verdict(const struct checks *checks);

void diff_release(struct diff *diff);

#endif
