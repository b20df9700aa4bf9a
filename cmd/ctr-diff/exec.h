/*
 * --exec: runs two commands in pairs, one straight after the other, in a random order within each
 * pair. A change in the machine's load then falls on both alike, and nothing that goes with being
 * first or second can pass for a difference between them.
 */
#ifndef CTR_DIFF_EXEC_H
#define CTR_DIFF_EXEC_H

#include "common/spawn/measure/collector.h"
#include "ctr-diff/check.h"
#include "ctr-diff/sides.h"

/* With no -r, the pairs are doubled from the one number to the other, until there are enough. */
#define FIRST_PAIRS RUNS_FOR_A_TEST
#define MOST_PAIRS 160

/* Under valgrind a run is slow, but its counts are usually steady. */
#define FIRST_SLOW_PAIRS 2
#define MOST_SLOW_PAIRS 40

struct exec_plan {
    const char *lines[MAX_GROUPS]; /* BEFORE's and AFTER's commands, as they were typed */
    int64_t warmups;
    bool allow_failure;
    int directory_count; /* how many times -C was given */
    const struct ctr_filter *filter;
    struct measurement measurement; /* the caller sets its options and its callbacks */

    struct ctr_filter series_filter; /* the filter, but for its choice of programs */
    struct ctr_pool pool;
};

option_taker take_warmups;   /* int64_t */
option_taker take_directory; /* struct exec_plan */

/* Makes all the runs, and returns the report's status. Dies if a command fails unallowed. */
int run_in_pairs(struct exec_plan *plan);

/* For the report: takes over the totals as the two sides. */
void sides_from_runs(struct sides *sides, const struct exec_plan *plan,
                     struct ctr_snapshot totals[MAX_GROUPS]);

#endif
