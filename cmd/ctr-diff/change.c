/* Takes a statistic out of two series' runs, and works out how it moved. */
#include "ctr-diff/change.h"

#include "common/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

unsigned count_runs(const struct ctr_series *series)
{
    return series->run_count ? series->run_count : 1;
}

const struct ctr_reading *reading_in_run(const struct ctr_series *series, unsigned run)
{
    if (!series->run_count)
        return &series->reading;
    const struct ctr_reading *reading = &series->runs[run];

    /* A value that one of several runs did not set is saved as a 0 with no time. */
    if (series->is_value && reading->value == 0 && !(reading->level && reading->level->set_at))
        return NULL;
    return reading;
}

static bool is_in_billionths(const struct ctr_series *series, struct ctr_statistic statistic)
{
    return series && series->kind == CTR_KIND_GAUGE &&
           (series->is_value || statistic.type == CTR_STAT_MEAN);
}

/* False if that run has no such number. */
static bool value_in_run(const struct change *change, const struct ctr_series *series, unsigned run,
                         ctr_value *value)
{
    const struct ctr_reading *reading = reading_in_run(series, run);

    if (!reading || !ctr_statistic_get(change->statistic, reading, value))
        return false;
    /* A listing shows a value that happens to be whole just as it shows a plain gauge. */
    if (change->is_decimal && !is_in_billionths(series, change->statistic))
        *value = scale_up(*value, CTR_BILLION);
    return true;
}

static int compare_values(const void *left, const void *right)
{
    const ctr_value *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static struct side_values measure_side(struct ctr_pool *pool, const struct change *change,
                                       const struct ctr_series *series)
{
    if (!series)
        return (struct side_values){0};
    ctr_value *runs = must(ctr_pool_alloc(pool, count_runs(series) * sizeof(*runs)));
    unsigned count = 0;

    for (unsigned i = 0; i < count_runs(series); i++)
        if (value_in_run(change, series, i, &runs[count]))
            count++;
    qsort(runs, count, sizeof(*runs), compare_values);
    return (struct side_values){series, runs, count, count ? runs[(count - 1) / 2] : 0};
}

struct change measure_change(struct ctr_pool *pool, const struct ctr_series *before,
                             const struct ctr_series *after, struct ctr_statistic statistic)
{
    assert(before || after);
    struct change change = {
        .series = after ? after : before,
        .statistic = statistic,
        .is_decimal = is_in_billionths(before, statistic) || is_in_billionths(after, statistic),
    };

    change.before = measure_side(pool, &change, before);
    change.after = measure_side(pool, &change, after);
    return change;
}

ctr_value magnitude_of(ctr_value value)
{
    return value < 0 ? ctr_value_subtract(0, value) : value;
}

ctr_value scale_up(ctr_value value, int32_t scale)
{
    ctr_value product;

    if (__builtin_mul_overflow(value, scale, &product))
        return value < 0 ? CTR_VALUE_MIN : CTR_VALUE_MAX;
    return product;
}

/* From -1 to 1. It orders changes as their percentages do, and has a place for one from zero. */
static long double relative_difference(long double before, long double after)
{
    return before == after ? 0 : (after - before) / (fabsl(after) + fabsl(before));
}

static int compare_pairs(const void *left, const void *right)
{
    const struct run_pair *a = left, *b = right;
    long double first = relative_difference((long double)a->before, (long double)a->after);
    long double second = relative_difference((long double)b->before, (long double)b->after);

    if (first != second)
        return first < second ? -1 : 1;
    return compare_values(&a->after, &b->after);
}

void pair_runs(struct ctr_pool *pool, struct change *change)
{
    const struct ctr_series *before = change->before.series, *after = change->after.series;

    if (!before || !after || count_runs(before) != count_runs(after))
        return;
    struct run_pair *pairs = must(ctr_pool_alloc(pool, count_runs(after) * sizeof(*pairs)));
    unsigned count = 0;

    for (unsigned i = 0; i < count_runs(after); i++)
        if (value_in_run(change, before, i, &pairs[count].before) &&
            value_in_run(change, after, i, &pairs[count].after))
            count++;
    if (!count)
        return;
    qsort(pairs, count, sizeof(*pairs), compare_pairs);
    change->pairs = pairs;
    change->pair_count = count;
    change->before.value = pairs[(count - 1) / 2].before;
    change->after.value = pairs[(count - 1) / 2].after;
}

void scale_before(struct ctr_pool *pool, struct change *change, int64_t length, int64_t new_length)
{
    struct side_values *before = &change->before;

    assert(length > 0 && new_length > 0);
    if (!before->run_count || length == new_length)
        return;
    ctr_value *runs = must(ctr_pool_alloc(pool, before->run_count * sizeof(*runs)));

    for (unsigned i = 0; i < before->run_count; i++) {
        ctr_value whole_lengths = before->runs[i] / length, rest = before->runs[i] % length;

        if (__builtin_mul_overflow(whole_lengths, new_length, &runs[i]))
            runs[i] = CTR_VALUE_MAX;
        runs[i] = ctr_value_add(runs[i], (rest * new_length + length / 2) / length);
    }
    before->runs = runs;
    before->value = runs[(before->run_count - 1) / 2];
}

bool has_changed(const struct change *change)
{
    bool had_number = change->before.run_count > 0, has_number = change->after.run_count > 0;

    return change->before.value != change->after.value || had_number != has_number;
}

bool is_additive(const struct change *change)
{
    return change->statistic.type == CTR_STAT_VALUE ||
           ctr_statistic_accumulates(change->statistic, change->series->kind);
}

bool is_noisy(const struct side_values *side)
{
    return side->run_count && side->runs[0] != side->runs[side->run_count - 1];
}

/* A series that is missing has counted nothing. But a value that was never set is not zero. */
static bool has_number_or_zero(const struct change *change, const struct side_values *side)
{
    return side->run_count || (!side->series && is_additive(change) && !change->is_decimal);
}

/* False where a side has no number and zero cannot stand for it, as for a quantile. */
static bool has_delta(const struct change *change)
{
    return has_number_or_zero(change, &change->before) &&
           has_number_or_zero(change, &change->after);
}

ctr_value change_delta(const struct change *change)
{
    return ctr_value_subtract(change->after.value, change->before.value);
}

double change_percent(const struct change *change)
{
    if (!has_delta(change))
        return NAN;
    if (change->before.value == 0)
        return has_changed(change) ? NAN : 0;
    return 100 * (double)change_delta(change) / fabs((double)change->before.value);
}

double side_spread(const struct side_values *side)
{
    long double mean = 0, squares = 0;

    if (!is_noisy(side))
        return side->run_count > 1 ? 0 : NAN;
    for (unsigned i = 0; i < side->run_count; i++)
        mean += (long double)side->runs[i] / side->run_count;
    if (mean == 0)
        return NAN;
    for (unsigned i = 0; i < side->run_count; i++)
        squares += powl((long double)side->runs[i] - mean, 2);
    return (double)(100 * sqrtl(squares / (side->run_count - 1)) / fabsl(mean));
}

struct cell change_cell(const struct change *change, ctr_value value)
{
    enum unit unit = statistic_unit(change->statistic, change->series);

    if (unit == UNIT_NANOSECONDS)
        return UNIT_CELL(unit, change->is_decimal ? value / CTR_BILLION : value);
    return (struct cell){change->is_decimal ? CELL_DECIMAL : CELL_INTEGER, unit, .integer = value};
}

void text_add_amount(struct text *text, const char *words, const struct change *change,
                     ctr_value value)
{
    struct cell cell = change_cell(change, value);

    text_add(text, words);
    text_add_cell(text, &cell, cell.unit == UNIT_NANOSECONDS, true);
}

struct cell side_cell(const struct change *change, const struct side_values *side)
{
    return side->run_count ? change_cell(change, side->value) : (struct cell){0};
}

struct cell delta_cell(const struct change *change)
{
    return has_delta(change) ? change_cell(change, change_delta(change)) : (struct cell){0};
}

struct cell change_name_cell(const struct change *change)
{
    if (change->name)
        return TEXT_CELL(change->name);
    return (struct cell){CELL_NAME, .series = change->series, .statistic = change->statistic};
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"", "new", "held", "noise", "unsure", "broken", "trouble"};

    return names[verdict];
}
