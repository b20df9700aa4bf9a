/* One number of one series, before and after. */
#include "ctr-diff/change.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "ctr-diff/significance.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
    const ctr_value *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static struct measure measure(struct ctr_pool *pool, const struct ctr_series *series,
                              struct ctr_statistic statistic)
{
    if (!series)
        return (struct measure){0};
    const struct ctr_reading *readings = series->run_count ? series->runs : &series->reading;
    unsigned total = series->run_count ? series->run_count : 1, count = 0;
    ctr_value *runs = must(ctr_pool_alloc(pool, total * sizeof(*runs)));

    for (unsigned i = 0; i < total; i++)
        count += ctr_statistic_get(statistic, &readings[i], &runs[count]);
    qsort(runs, count, sizeof(*runs), compare_values);
    return (struct measure){series, runs, count, count ? runs[(count - 1) / 2] : 0};
}

struct change measure_change(struct ctr_pool *pool, const struct ctr_series *before,
                             const struct ctr_series *after, struct ctr_statistic statistic)
{
    return (struct change){measure(pool, before, statistic), measure(pool, after, statistic),
                           after ? after : before, statistic};
}

bool has_changed(const struct change *change)
{
    return change->before.value != change->after.value ||
           !change->before.run_count != !change->after.run_count;
}

bool is_noisy(const struct measure *measure)
{
    return measure->run_count && measure->runs[0] != measure->runs[measure->run_count - 1];
}

ctr_value change_delta(const struct change *change)
{
    return ctr_value_subtract(change->after.value, change->before.value);
}

bool has_delta(const struct change *change)
{
    bool from_zero = change->statistic.type == CTR_STAT_VALUE ||
                     ctr_statistic_accumulates(change->statistic, change->series->kind);

    return (change->before.run_count || (from_zero && !change->before.series)) &&
           (change->after.run_count || (from_zero && !change->after.series));
}

double change_percent(const struct change *change)
{
    if (!has_delta(change) || !change->before.value)
        return has_delta(change) && !has_changed(change) ? 0 : NAN;
    return 100 * (double)change_delta(change) / fabs((double)change->before.value);
}

double measure_spread(const struct measure *measure)
{
    long double mean = 0, squares = 0;

    if (!is_noisy(measure))
        return measure->run_count > 1 ? 0 : NAN;
    for (unsigned i = 0; i < measure->run_count; i++)
        mean += (long double)measure->runs[i] / measure->run_count;
    for (unsigned i = 0; i < measure->run_count; i++)
        squares += powl((long double)measure->runs[i] - mean, 2);
    return mean ? (double)(100 * sqrtl(squares / (measure->run_count - 1)) / fabsl(mean)) : NAN;
}

static int compare_reals(const void *left, const void *right)
{
    const long double *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

long double *scaled_runs(const struct measure *measure, long double scale, long double growth,
                         long double shift, size_t *count)
{
    *count = measure->run_count ? measure->run_count : 1;
    long double *runs = allocate(*count, sizeof(*runs));

    for (size_t i = 0; i < *count; i++) {
        long double run = measure->run_count ? (long double)measure->runs[i] : 0;

        runs[i] = run * scale + fabsl(run) * growth + shift;
    }
    qsort(runs, *count, sizeof(*runs), compare_reals);
    return runs;
}

double change_p_value(const struct change *change)
{
    size_t before_count, after_count;

    if (!change->before.run_count || !change->after.run_count ||
        !(is_noisy(&change->before) || is_noisy(&change->after)))
        return NAN;
    long double *before = scaled_runs(&change->before, 1, 0, 0, &before_count);
    long double *after = scaled_runs(&change->after, 1, 0, 0, &after_count);
    double p = fmin(test_ranks(after, after_count, before, before_count).p,
                    test_ranks(before, before_count, after, after_count).p);

    free(before);
    free(after);
    return fmin(2 * p, 1);
}

/* Other counters and gauges may hold times too, but in units that only their authors know. */
bool is_nanoseconds(const struct change *change)
{
    static const char *const names[] = {"run.*_time", "perf.*_clock", "*[._]ns"};

    for (size_t i = 0; !ctr_has_distribution(change->series->kind) && i < LENGTH(names); i++)
        if (!fnmatch(names[i], change->series->name, 0))
            return true;
    return ctr_statistic_is_time(change->statistic, change->series->kind);
}

struct cell change_cell(const struct change *change, ctr_value value)
{
    return INTEGER_CELL(is_nanoseconds(change) ? CELL_DURATION : CELL_INTEGER, value);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"", "held", "noise", "broken"};

    return names[verdict];
}
