/* The arithmetic of limits, which is exact, and their wording. */
#include "ctr-diff/check.h"

#include "ctr-diff/noise.h"

#include <math.h>

/* A percentage is worked with in millionths. */
#define PERCENT 1000000
#define WHOLE (100 * PERCENT)

/*
 * A share of a value's magnitude, exactly, even where their product would overflow. It is the same
 * in both results unless it falls between two whole numbers.
 */
static void share_of(ctr_value value, ctr_value share, ctr_value *below, ctr_value *above)
{
    ctr_value large, small;

    if (__builtin_mul_overflow(magnitude_of(value) / WHOLE, share, &large) ||
        __builtin_mul_overflow(magnitude_of(value) % WHOLE, share, &small)) {
        *below = share < 0 ? CTR_VALUE_MIN : CTR_VALUE_MAX;
        *above = *below;
        return;
    }
    ctr_value truncated = ctr_value_add(large, small / WHOLE);

    *below = ctr_value_subtract(truncated, small % WHOLE < 0);
    *above = ctr_value_add(truncated, small % WHOLE > 0);
}

/* An amount times a power of ten, up to a billion. Decimals that remain are dropped. */
static ctr_value scaled(struct amount amount, int32_t scale)
{
    ctr_value value =
        ctr_value_add(scale_up(amount.whole, scale), amount.billionths / (CTR_BILLION / scale));

    return amount.sign < 0 ? -value : value;
}

/* A bound that is no percentage, in the change's unit. */
static ctr_value amount_of(const struct limit *limit, const struct change *change)
{
    return scaled(limit->bound, change->is_decimal ? CTR_BILLION : 1);
}

static ctr_value excess(const struct limit *limit, const struct change *change)
{
    ctr_value value = limit->on_change ? change_delta(change) : change->after.value;
    ctr_value most = amount_of(limit, change), least = most;

    if (limit->bound.unit == AMOUNT_PERCENT)
        share_of(change->before.value, scaled(limit->bound, PERCENT), &most, &least);
    if (value > most && limit->relation != AT_LEAST)
        return ctr_value_subtract(value, most);
    if (value < least && limit->relation != AT_MOST)
        return ctr_value_subtract(value, least);
    return 0;
}

static struct evidence weigh(const struct limit *limit, const struct change *change,
                             enum direction direction)
{
    struct margin margin = {0};

    if (!limit->on_change)
        return weigh_against_bound(&change->after, amount_of(limit, change), direction);
    if (limit->bound.unit == AMOUNT_PERCENT)
        margin.percent = (long double)scaled(limit->bound, PERCENT) / PERCENT;
    else
        margin.amount = (long double)amount_of(limit, change);
    return weigh_against_before(change, margin, direction);
}

struct limit_check check_limit(const struct limit *limit, const struct change *change)
{
    struct limit_check check = {.change = *change, .p = NAN};

    check.change.verdict = VERDICT_BROKEN;
    if (!change->after.run_count)
        return check;
    check.excess = excess(limit, change);
    if (!check.excess) {
        check.change.verdict = VERDICT_HELD;
    } else if (is_noisy(&change->after) || (limit->on_change && is_noisy(&change->before))) {
        struct evidence evidence = weigh(limit, change, check.excess > 0 ? UPWARDS : DOWNWARDS);

        check.p = limit->relation == EXACTLY ? fmin(2 * evidence.p, 1) : evidence.p;
        if (check.p > SIGNIFICANCE_LEVEL && !evidence.unanimous)
            check.change.verdict = VERDICT_NOISE;
    }
    return check;
}

static void add_percent(struct text *text, const struct change *change)
{
    double percent = change_percent(change);
    double low = confidence_bound(change, DOWNWARDS), high = confidence_bound(change, UPWARDS);

    if (isnan(percent))
        return;
    text_printf(text, " (%+.2f%%", percent);
    if (low < high)
        text_printf(text, ", likely %+.1f%% to %+.1f%%", low, high);
    text_add_char(text, ')');
}

static void add_movement(struct text *text, const struct change *change)
{
    if (!change->after.run_count) {
        text_add(text, change->after.series ? " no longer has a value" : " has vanished");
    } else if (!change->before.run_count) {
        text_add_amount(text, " is new, at ", change, change->after.value);
    } else if (!has_changed(change)) {
        text_add_amount(text, " stayed at ", change, change->after.value);
    } else {
        text_add_amount(text, change_delta(change) > 0 ? " rose from " : " fell from ", change,
                        change->before.value);
        text_add_amount(text, " to ", change, change->after.value);
        add_percent(text, change);
    }
}

void text_add_check(struct text *text, const struct limit_check *check)
{
    const struct change *change = &check->change;
    struct cell name = change_name_cell(change);

    text_add_printable(text, change->series->origin->program);
    text_add_char(text, ' ');
    text_add_cell(text, &name, true, true);
    add_movement(text, change);
    if (check->excess) {
        text_add_amount(text, ", ", change, magnitude_of(check->excess));
        text_add(text, check->excess > 0 ? " too high" : " too low");
    }
    if (change->verdict == VERDICT_NOISE)
        text_add(text, ", but within noise");
    if (!isnan(check->p))
        text_printf(text, " (p = %.2g)", check->p);
    if (check->causes) {
        text_add(text, "; ");
        text_add_causes(text, check->causes);
    }
}
