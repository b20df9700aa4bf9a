/* Lines up the rows of each step with those of the steps before. */
#include "ctr-why/recording.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct ctr_statistic gauge_statistics[] = {
    [GAUGE_MEAN] = {CTR_STAT_VALUE},
    [GAUGE_MAX] = {CTR_STAT_MAX},
    [GAUGE_MIN] = {CTR_STAT_MIN},
};

/* The mean shows a longer tail even where a step has too few observations for a p99. */
static const struct ctr_statistic distribution_statistics[] = {
    {CTR_STAT_COUNT},
    {CTR_STAT_QUANTILE, 500000},
    {CTR_STAT_QUANTILE, 900000},
    {CTR_STAT_QUANTILE, 990000},
    {CTR_STAT_QUANTILE, 999000},
    {CTR_STAT_QUANTILE, 100000},
    {CTR_STAT_MEAN},
};

bool is_recorded_as_rate(struct ctr_statistic statistic, const struct ctr_series *series)
{
    return ctr_statistic_accumulates(statistic, series->kind);
}

enum scale scale_of(const struct subject *subject, size_t statistic)
{
    if (is_recorded_as_rate(subject->statistics[statistic], &subject->series))
        return SCALE_RATE;
    if (!is_gauge(&subject->series))
        return SCALE_OBSERVATION;
    return subject->series.is_value ? SCALE_REAL_LEVEL : SCALE_WHOLE_LEVEL;
}

/* Subjects are added in the order of their programs, so most share the origin of the last. */
static const struct ctr_origin *keep_origin(struct ctr_snapshot *memory, const char *program)
{
    if (memory->last_origin && !strcmp(memory->last_origin->program, program))
        return memory->last_origin;
    return must(ctr_snapshot_add_origin(memory, &(struct ctr_origin){.program = program}));
}

static struct subject *new_subject(struct recording *recording, const struct row *row)
{
    struct ctr_pool *pool = &recording->memory.pool;
    struct subject *subject = must(ctr_pool_alloc(pool, sizeof(*subject)));

    *subject = (struct subject){
        .series.origin = keep_origin(&recording->memory, row->series->origin->program),
        .series.name = must((void *)ctr_pool_text(pool, row->series->name)),
        .series.labels = must((void *)ctr_labels_copy(pool, row->series->labels)),
        .series.help = must((void *)ctr_pool_text(pool, row->series->help)),
        .series.kind = row->series->kind,
        .series.is_value = row->series->is_value,
        .series.is_derived = row->series->is_derived,
        .series.is_time = row->series->is_time,
        .named = row->statistic,
        .statistics = &subject->named,
        .statistic_count = 1,
        .column = recording->columns,
    };
    if (row->statistic.type == CTR_STAT_VALUE && is_gauge(row->series) &&
        !row->series->is_derived) {
        subject->statistics = gauge_statistics;
        subject->statistic_count = LENGTH(gauge_statistics);
    } else if (row->statistic.type == CTR_STAT_VALUE && ctr_has_distribution(row->series->kind)) {
        subject->statistics = distribution_statistics;
        subject->statistic_count = LENGTH(distribution_statistics);
    }
    recording->columns += subject->statistic_count;
    return subject;
}

/* A series has the same rows at every step, in the selectors' order, so its series places it. */
static int compare_with_row(const struct subject *subject, const struct row *row)
{
    return ctr_program_row_compare(&subject->series, row->series);
}

/* Whether the rows are those of the subjects and no others, as at nearly every step. */
static bool has_same_subjects(const struct recording *recording, const struct rows *rows)
{
    const struct ctr_origin *ours = NULL, *theirs = NULL; /* known to be of one program */

    if (rows->count != recording->subjects.count)
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const struct ctr_series *known = &recording->subjects.items[i]->series;
        const struct ctr_series *series = rows->items[i].series;
        bool is_same_program = known->origin == ours && series->origin == theirs;

        if (is_same_program ? ctr_series_compare(known, series)
                            : ctr_program_row_compare(known, series))
            return false;
        ours = known->origin;
        theirs = series->origin;
    }
    return true;
}

/* Sets each row's subject, and adds those that are new. */
static void match_subjects(struct recording *recording, const struct rows *rows,
                           struct subject **matches)
{
    struct subjects old = recording->subjects;
    size_t next = 0;

    recording->subjects = (struct subjects){0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        int order = -1;

        while (next < old.count && (order = compare_with_row(old.items[next], row)) < 0)
            APPEND(&recording->subjects, old.items[next++]);
        matches[i] = order == 0 ? old.items[next++] : new_subject(recording, row);
        APPEND(&recording->subjects, matches[i]);
    }
    while (next < old.count)
        APPEND(&recording->subjects, old.items[next++]);
    free(old.items);
}

static double value_at_step(struct row row, struct ctr_statistic statistic)
{
    row.statistic = statistic;
    if (is_recorded_as_rate(statistic, row.series))
        return (double)number_as_real(row_rate(&row));
    if (statistic.type == CTR_STAT_VALUE && is_gauge(row.series))
        row.statistic.type = CTR_STAT_MEAN;
    struct number number = row_during(&row);

    /* A gauge whose mean or extremes are not known is taken to have stood still. */
    if (number.type == NUMBER_NONE && is_gauge(row.series)) {
        row.statistic = (struct ctr_statistic){CTR_STAT_VALUE};
        number = row_during(&row);
    }
    return (double)number_as_real(number);
}

/* Returns whether there was anything to add. */
static bool add_observed(struct subject *subject, enum period_role role, struct ctr_pool *pool,
                         const struct ctr_reading *increase)
{
    struct ctr_reading total = {.distribution = subject->observed[role]};

    if (!increase || !increase->distribution)
        return false;
    must_succeed(ctr_reading_add(pool, &total, increase));
    subject->observed[role] = total.distribution;
    return true;
}

/* Each sum of distributions takes new memory, and a pool gives it back only all at once. */
static void free_old_sums(struct recording *recording, enum period_role role)
{
    struct ctr_pool kept = {0};

    each_item(subject, recording->subjects)
        if (subject->observed[role])
            subject->observed[role] = must(ctr_distribution_copy(&kept, subject->observed[role]));
    ctr_pool_release(&recording->periods[role].pool);
    recording->periods[role].pool = kept;
}

static void add_step(struct recording *recording, enum period_role role, const struct rows *rows,
                     const struct answer *step)
{
    struct recorded_period *period = &recording->periods[role];
    struct subject **subjects = recording->subjects.items, **matches = NULL;
    bool has_sums = false;

    if (!has_same_subjects(recording, rows)) {
        matches = allocate(rows->count, sizeof(struct subject *));
        match_subjects(recording, rows, matches);
        subjects = matches;
    }
    double *values = allocate(recording->columns, sizeof(*values));

    for (size_t column = 0; column < recording->columns; column++)
        values[column] = NAN;
    for (size_t i = 0; i < rows->count; i++) {
        struct subject *subject = subjects[i];

        for (size_t j = 0; j < subject->statistic_count; j++)
            values[subject->column + j] = value_at_step(rows->items[i], subject->statistics[j]);
        has_sums |= add_observed(subject, role, &period->pool, rows->items[i].increase);
    }
    APPEND(&period->steps,
           (struct recorded_step){step->increase.window, step->gap, values, recording->columns});
    free(matches);
    if (has_sums)
        free_old_sums(recording, role);
}

void recording_add(struct recording *recording, enum period_role role, const struct answer *step)
{
    struct recorded_period *period = &recording->periods[role];
    struct rows rows = {0};

    if (!period->since)
        period->since = step->present.time;
    period->until = step->present.time;
    /* The first sample only says where the period starts from. */
    if (!step->increase.window)
        return;
    rows_of_answer(&rows, step, recording->selectors);
    add_step(recording, role, &rows, step);
    free(rows.items);
}

size_t recording_steps(const struct recording *recording)
{
    return recording->periods[BASELINE].steps.count + recording->periods[RANGE].steps.count;
}

const struct subject *recording_find(const struct recording *recording, const struct subject *like)
{
    struct subject *const *subjects = recording->subjects.items;
    size_t low = 0, high = recording->subjects.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (ctr_program_row_compare(&subjects[middle]->series, &like->series) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < recording->subjects.count; low++) {
        if (ctr_program_row_compare(&subjects[low]->series, &like->series))
            break;
        if (ctr_statistic_equal(subjects[low]->named, like->named))
            return subjects[low];
    }
    return NULL;
}

static double value_in(const struct recorded_step *step, size_t column)
{
    return column < step->columns ? step->values[column] : NAN;
}

void recording_values(const struct recording *recording, const struct subject *subject,
                      size_t statistic, double *values)
{
    for (int role = 0; role < PERIOD_ROLES; role++)
        each_pointer(step, recording->periods[role].steps)
            *values++ = value_in(step, subject->column + statistic);
}

/* The mean over the time for which the column has a value; or over all, with 0 for the rest. */
static double mean_of(const struct recorded_period *period, size_t column, bool over_all)
{
    double sum = 0, known = 0, all = 0;

    each_pointer(step, period->steps) {
        all += (double)step->length;
        if (isnan(value_in(step, column)))
            continue;
        sum += value_in(step, column) * (double)step->length;
        known += (double)step->length;
    }
    if (known == 0)
        return NAN;
    return sum / (over_all ? all : known);
}

static double extreme_of(const struct recorded_period *period, size_t column,
                         double (*choose)(double, double))
{
    double extreme = NAN;

    each_pointer(step, period->steps)
        extreme = choose(extreme, value_in(step, column));
    return extreme;
}

double recording_summary(const struct recording *recording, const struct subject *subject,
                         size_t statistic, enum period_role role)
{
    const struct recorded_period *period = &recording->periods[role];
    const struct ctr_distribution *observed = subject->observed[role];
    struct ctr_statistic wanted = subject->statistics[statistic];
    size_t column = subject->column + statistic;

    if (ctr_statistic_is_extreme(wanted))
        return extreme_of(period, column, wanted.type == CTR_STAT_MAX ? fmax : fmin);
    /* The range's rate is the one that ctr-get gives. The usual one is from when the series ran. */
    if (is_recorded_as_rate(wanted, &subject->series))
        return mean_of(period, column, role == RANGE);
    if (!observed)
        return mean_of(period, column, false);

    struct ctr_reading reading = {ctr_distribution_count(observed), observed};

    return (double)number_as_real(statistic_number(wanted, &subject->series, &reading));
}

void recording_release(struct recording *recording)
{
    for (int role = 0; role < PERIOD_ROLES; role++) {
        struct recorded_period *period = &recording->periods[role];

        each_pointer(step, period->steps)
            free(step->values);
        free(period->steps.items);
        ctr_pool_release(&period->pool);
    }
    free(recording->subjects.items);
    ctr_snapshot_release(&recording->memory);
}
