/*
 * What ctr-why keeps of a history: a few statistics of each series, at each step of two periods.
 * The periods may be recorded in either order, and series may come and go in both.
 */
#ifndef CTR_WHY_RECORDING_H
#define CTR_WHY_RECORDING_H

#include "common/ask/row.h"
#include "ctr-why/surprise.h"

/* The range is what was asked about, and the baseline is the time before it. */
enum period_role { BASELINE, RANGE, PERIOD_ROLES };

/* The statistics of a gauge that no selector has named one of. */
enum { GAUGE_MEAN, GAUGE_MAX, GAUGE_MIN, GAUGE_STATISTICS };

/* One series, with the statistics of it that are recorded. */
struct subject {
    struct ctr_series series;
    struct ctr_statistic named; /* by a selector; CTR_STAT_VALUE if none was */

    /* Just the one that was named, or else the usual ones for the series' kind, plainest first. */
    const struct ctr_statistic *statistics;
    size_t statistic_count;
    size_t column; /* where the first of them is in a step's values */

    const struct ctr_distribution *observed[PERIOD_ROLES]; /* in each whole period; or NULL */
};

struct recorded_step {
    int64_t length;
    bool is_gap;    /* countd took no samples for most of it */
    double *values; /* by column, with NAN for none. Subjects that came later have no column. */
    size_t columns;
};

struct recorded_period {
    LIST(struct recorded_step) steps;
    int64_t since, until; /* by the wall clock */
    struct ctr_pool pool; /* of the subjects' distributions */
};

struct subjects {
    struct subject **items;
    size_t count, capacity;
};

/* Set the selectors, which may be NULL, and leave the rest zeroed. */
struct recording {
    const struct ctr_selectors *selectors;
    struct subjects subjects; /* by program, and then as series */
    size_t columns;
    struct recorded_period periods[PERIOD_ROLES];
    struct ctr_snapshot memory; /* of the subjects, their origins and their text */
};

/* Adds the next step of a period. The answer must be sorted, and grouped by program. */
void recording_add(struct recording *recording, enum period_role role, const struct answer *step);

/* How many steps the two periods have together. */
size_t recording_steps(const struct recording *recording);

/* Whether it is a statistic's rate that is recorded, and not the statistic itself. */
bool is_recorded_as_rate(struct ctr_statistic statistic, const struct ctr_series *series);

enum scale scale_of(const struct subject *subject, size_t statistic);

/* The subject that is the same series and statistic as one of another recording's; or NULL. */
const struct subject *recording_find(const struct recording *recording, const struct subject *like);

/* Gives a subject's statistic at each step, from the baseline's first; NAN where it has none. */
void recording_values(const struct recording *recording, const struct subject *subject,
                      size_t statistic, double *values);

/* The same over a whole period. That of a gauge's level is its mean. */
double recording_summary(const struct recording *recording, const struct subject *subject,
                         size_t statistic, enum period_role role);

void recording_release(struct recording *recording);

#endif
