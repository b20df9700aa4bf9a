/*
 * A change: one statistic of one series, before and after. It is a row of the report, and what a
 * limit is held against.
 */
#ifndef CTR_DIFF_CHANGE_H
#define CTR_DIFF_CHANGE_H

#include "common/base/list.h"
#include "common/print/output.h"

/* What one side has of that statistic. A series that was read once has one run. */
struct side_values {
    const struct ctr_series *series; /* NULL if this side lacks it */
    const ctr_value *runs;           /* in rising order */
    unsigned run_count;              /* 0 if there is no such number, as for the p99 of nothing */
    ctr_value value;                 /* the median run's, or the median pair's; or else 0 */
};

/* A run of each command, made one straight after the other. */
struct run_pair {
    ctr_value before, after;
};

/* From best to worst. The last three fail a job. */
enum verdict {
    VERDICT_NONE,
    VERDICT_NEW, /* a limit on a change, in a program that BEFORE lacks */
    VERDICT_HELD,
    VERDICT_NOISE,  /* past the bound, but not significantly, and surely not far */
    VERDICT_UNSURE, /* the runs neither show a breach nor rule out a large one */
    VERDICT_BROKEN,
    VERDICT_TROUBLE, /* of a whole limit: the numbers are not fit to hold against it */
};

struct change {
    struct side_values before, after;
    const struct ctr_series *series; /* of either side */
    struct ctr_statistic statistic;
    bool is_decimal; /* its numbers are billionths */

    /* By rising relative change. There are none unless the runs were made in pairs. */
    const struct run_pair *pairs;
    unsigned pair_count;

    const char *name;     /* to show in place of the series' selector, or NULL */
    bool is_total;        /* the series is the sum of several */
    enum verdict verdict; /* the worst of any limit on it */
};

/* The changes of the series that make up a total. They have one program, name and statistic. */
typedef LIST(struct change) total_parts;

/* One of the series may be NULL. The runs' memory comes from the pool. */
struct change measure_change(struct ctr_pool *pool, const struct ctr_series *before,
                             const struct ctr_series *after, struct ctr_statistic statistic);

/*
 * Pairs each run with the other side's run of the same number, and makes both sides' values those
 * of the pair whose relative change is the median. Two runs of a pair met much the same load, so
 * that is a far steadier measure than the difference of the two sides' medians.
 */
void pair_runs(struct ctr_pool *pool, struct change *change);

/* Makes BEFORE what it would have been over a range of another length. */
void scale_before(struct ctr_pool *pool, struct change *change, int64_t length, int64_t new_length);

/* These stop at the ends of the range. */
ctr_value magnitude_of(ctr_value value);
ctr_value scale_up(ctr_value value, int32_t scale);

bool has_changed(const struct change *change);

/* Whether the statistic of a sum of series is the sum of theirs. */
bool is_additive(const struct change *change);

/* A series that was read once has one. */
unsigned count_runs(const struct ctr_series *series);

/* NULL for a value that was not set in that run. */
const struct ctr_reading *reading_in_run(const struct ctr_series *series, unsigned run);

/* Whether its runs differ from each other. */
bool is_noisy(const struct side_values *side);

ctr_value change_delta(const struct change *change);

/* These are NAN where there is none. */
double change_percent(const struct change *change);
double side_spread(const struct side_values *side); /* standard deviation, in % of the mean */

/* A number in the change's unit. */
struct cell change_cell(const struct change *change, ctr_value value);

/* The same for a side's value and for the delta, which are empty where there is none. */
struct cell side_cell(const struct change *change, const struct side_values *side);
struct cell delta_cell(const struct change *change);

/*
 * Adds some words, and then a number in the change's unit. A time gets its unit. Other numbers are
 * in full, so that they can be pasted into a limit.
 */
void text_add_amount(struct text *text, const char *words, const struct change *change,
                     ctr_value value);

struct cell change_name_cell(const struct change *change);

const char *verdict_name(enum verdict verdict);

#endif
