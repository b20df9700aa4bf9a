/* Holds one change against one limit. */
#include "ctr-diff/check.h"

#include "common/format/names.h"
#include "ctr-diff/significance.h"

#include <math.h>
#include <stdlib.h>

#define WHOLE (100 * PERCENT)

/* The whole part of a share of value's magnitude, exactly. *rest has the sign of what is left. */
static ctr_value share_of(ctr_value value, ctr_value share, int *rest)
{
    ctr_value magnitude = value < 0 ? ctr_value_subtract(0, value) : value, large, small;

    *rest = 0;
    if (__builtin_mul_overflow(magnitude / WHOLE, share, &large) ||
        __builtin_mul_overflow(magnitude % WHOLE, share, &small))
        return share < 0 ? CTR_VALUE_MIN : CTR_VALUE_MAX;
    *rest = (small % WHOLE > 0) - (small % WHOLE < 0);
    return ctr_value_add(large, small / WHOLE);
}

static ctr_value excess(const struct limit *limit, const struct change *change)
{
    ctr_value bound = limit->bound;
    int rest = 0;

    if (limit->unit == UNIT_PERCENT)
        bound = share_of(change->before.value, limit->bound, &rest);
    ctr_value value = limit->on_change ? change_delta(change) : change->after.value;
    ctr_value above = ctr_value_subtract(value, ctr_value_subtract(bound, rest < 0));
    ctr_value below = ctr_value_subtract(value, ctr_value_add(bound, rest > 0));

    if (above > 0 && limit->relation != AT_LEAST)
        return above;
    return below < 0 && limit->relation != AT_MOST ? below : 0;
}

/* Tests AFTER's runs against what the limit allows, turned over where they fall short of it. */
static struct evidence weigh(const struct limit *limit, const struct change *change, int sign)
{
    bool percent = limit->unit == UNIT_PERCENT;
    long double scale = percent ? sign * WHOLE : sign, bound = sign * (long double)limit->bound;
    size_t count, allowed_count;
    long double *runs = scaled_runs(&change->after, scale, 0, 0, &count);
    long double *allowed = scaled_runs(&change->before, scale, percent ? bound : 0,
                                       percent ? 0 : bound, &allowed_count);
    struct evidence evidence = limit->on_change ? test_ranks(runs, count, allowed, allowed_count)
                                                : test_signs(runs, count, bound);

    free(runs);
    free(allowed);
    if (limit->relation == EXACTLY)
        evidence.p = fmin(2 * evidence.p, 1);
    return evidence;
}

struct check check_limit(const struct limit *limit, const struct change *change)
{
    struct check check = {*change, 0, NAN};

    check.change.verdict = VERDICT_BROKEN;
    if (!change->after.run_count)
        return check;
    check.excess = excess(limit, change);
    if (!check.excess) {
        check.change.verdict = VERDICT_HELD;
    } else if (is_noisy(&change->after) || (limit->on_change && is_noisy(&change->before))) {
        struct evidence evidence = weigh(limit, change, check.excess > 0 ? 1 : -1);

        check.p = evidence.p;
        if (evidence.p > SIGNIFICANCE_LEVEL && !evidence.unanimous)
            check.change.verdict = VERDICT_NOISE;
    }
    return check;
}

static void add_amount(struct text *text, const char *words, const struct change *change,
                       ctr_value value)
{
    struct cell cell = change_cell(change, value);

    text_add(text, words);
    text_add_cell(text, &cell, cell.type == CELL_DURATION, true);
}

static void add_movement(struct text *text, const struct change *change)
{
    double percent = change_percent(change);

    if (!change->after.run_count) {
        text_add(text, change->after.series ? " no longer has a value" : " has vanished");
    } else if (!change->before.run_count) {
        add_amount(text, " is new, at ", change, change->after.value);
    } else if (!has_changed(change)) {
        add_amount(text, " stayed at ", change, change->after.value);
    } else {
        add_amount(text, change_delta(change) > 0 ? " rose from " : " fell from ", change,
                   change->before.value);
        add_amount(text, " to ", change, change->after.value);
        if (!isnan(percent))
            text_printf(text, " (%+.2f%%)", percent);
    }
}

void text_add_check(struct text *text, const struct check *check)
{
    const struct change *change = &check->change;

    text_add_printable(text, change->series->origin->program);
    text_add_char(text, ' ');
    text_add_name(text, change->series, change->statistic);
    add_movement(text, change);
    if (check->excess) {
        add_amount(text, ", ", change,
                   check->excess > 0 ? check->excess : ctr_value_subtract(0, check->excess));
        text_add(text, check->excess > 0 ? " too high" : " too low");
    }
    if (!isnan(check->p))
        text_printf(text, "%s (p = %.2g)",
                    change->verdict == VERDICT_NOISE ? ", but within noise" : "", check->p);
}
