/* One number of one series, before and after. */
#ifndef CTR_DIFF_CHANGE_H
#define CTR_DIFF_CHANGE_H

#include "common/print/table.h"

struct measure {
    const struct ctr_series *series; /* NULL if this side lacks it */
    const ctr_value *runs;           /* in rising order; a single reading is one run */
    unsigned run_count;              /* 0 if there is no such number, as for the p99 of nothing */
    ctr_value value;                 /* their median, or else 0 */
};

/* From best to worst. */
enum verdict { VERDICT_NONE, VERDICT_HELD, VERDICT_NOISE, VERDICT_BROKEN };

struct change {
    struct measure before, after;
    const struct ctr_series *series; /* of either side */
    struct ctr_statistic statistic;
    enum verdict verdict; /* the worst of any limit on it */
};

/* One of the series may be NULL. The runs' memory comes from the pool. */
struct change measure_change(struct ctr_pool *pool, const struct ctr_series *before,
                             const struct ctr_series *after, struct ctr_statistic statistic);

bool has_changed(const struct change *change);
bool is_nanoseconds(const struct change *change);
bool is_noisy(const struct measure *measure);
ctr_value change_delta(const struct change *change);

/* False where a side has no number and zero cannot stand for it, as for a quantile. */
bool has_delta(const struct change *change);

/* Each of these is NAN where there is none. */
double change_percent(const struct change *change);
double measure_spread(const struct measure *measure); /* standard deviation, in % of the mean */
double change_p_value(const struct change *change);   /* two-sided */

/*
 * The runs for a significance test, to free(): each times scale, plus its magnitude times growth,
 * plus shift, in rising order. A side with none has one, of zero.
 */
long double *scaled_runs(const struct measure *measure, long double scale, long double growth,
                         long double shift, size_t *count);

/* A value in the change's unit. */
struct cell change_cell(const struct change *change, ctr_value value);

const char *verdict_name(enum verdict verdict);

#endif
