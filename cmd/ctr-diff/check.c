/* The arithmetic of limits, which is exact, and their wording. */
#include "ctr-diff/check.h"

#include "common/base/list.h"
#include "ctr-diff/noise.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Of the test that rules out a large breach. */
#define RULING_OUT_LEVEL 0.025

/*
 * --exec looks at its runs several times, and each look is one more chance to be wrong. So a
 * verdict is close, and calls for more runs, unless its chances are well clear of the levels that
 * decide it.
 */
#define CLEARLY_BROKEN 0.001
#define CLEARLY_NOT_BROKEN 0.05
#define CLEARLY_RULED_OUT 0.005

/* A few runs stand for many if the bound is this many times their spread away. */
#define STEADY_FACTOR 30
/* Normal noise puts even two pairs this many times their spread past it under once in 100. */
#define CHANCE_FACTOR 5

/* A percentage is worked with in millionths. */
#define PERCENT 1000000
#define WHOLE (100 * PERCENT)

int add_limit(void *context, const char *text, const char *place, struct ctr_error *error)
{
    struct limits *limits = context;
    struct limit limit;
    int result = parse_limit(&limits->pool, text, &limit, error);

    if (result)
        return result;
    limit.place = pool_strdup(&limits->pool, place);
    APPEND(limits, limit);
    return 0;
}

void limits_release(struct limits *limits)
{
    free(limits->items);
    ctr_pool_release(&limits->pool);
    *limits = (struct limits){0};
}

int take_limit(void *target, const char *value, struct ctr_error *error)
{
    return add_limit(target, value, "", error);
}

int take_limits_file(void *target, const char *value, struct ctr_error *error)
{
    return read_rules_file(value, "limit", add_limit, target, error);
}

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

/* The values that a limit allows: of the change if its bound has a sign, and else of AFTER. */
struct allowed {
    ctr_value least, most;
};

/* A bound that is no percentage, in the change's unit. */
static ctr_value amount_of(struct amount bound, const struct change *change)
{
    return scaled(bound, change->is_decimal ? CTR_BILLION : 1);
}

static struct allowed allowed_by(const struct limit *limit, struct amount bound,
                                 const struct change *change, ctr_value before)
{
    ctr_value below = amount_of(bound, change), above = below;

    if (bound.unit == AMOUNT_PERCENT)
        share_of(before, scaled(bound, PERCENT), &below, &above);
    struct allowed allowed = {above, below};

    if (limit->strict)
        allowed = (struct allowed){ctr_value_add(below, 1), ctr_value_subtract(above, 1)};
    if (limit->relation == AT_MOST)
        allowed.least = CTR_VALUE_MIN;
    if (limit->relation == AT_LEAST)
        allowed.most = CTR_VALUE_MAX;
    return allowed;
}

/* Of a limit's bound and its floor, the one that allows this change more. */
static struct amount looser_bound(const struct limit *limit, const struct change *change)
{
    if (!limit->floor.sign)
        return limit->bound;
    struct allowed bound = allowed_by(limit, limit->bound, change, change->before.value);
    struct allowed floor = allowed_by(limit, limit->floor, change, change->before.value);

    return floor.most > bound.most || floor.least < bound.least ? limit->floor : limit->bound;
}

static ctr_value excess_of(const struct limit *limit, const struct change *change,
                           struct run_pair run)
{
    ctr_value value = limit->on_change ? ctr_value_subtract(run.after, run.before) : run.after;
    struct allowed allowed = allowed_by(limit, looser_bound(limit, change), change, run.before);

    if (value > allowed.most)
        return ctr_value_subtract(value, allowed.most);
    if (value < allowed.least)
        return ctr_value_subtract(value, allowed.least);
    return 0;
}

bool is_on_every_run(const struct limit *limit)
{
    bool is_zero = !limit->bound.whole && !limit->bound.billionths;

    return limit->relation == EXACTLY || (is_zero && !limit->on_change);
}

/* The run that stands as far up a side's runs as place does among count. */
static ctr_value run_at(const struct side_values *side, unsigned place, unsigned count)
{
    if (side->run_count < 2 || count < 2)
        return side->value;
    return side->runs[(uint64_t)place * (side->run_count - 1) / (count - 1)];
}

/* Runs that were not made in pairs are compared by rank, so that a side equals itself. */
static void check_every_run(const struct limit *limit, struct limit_check *check)
{
    const struct change *change = &check->change;

    check->runs = change->after.run_count;
    if (limit->on_change)
        check->runs = MAX(check->runs, change->before.run_count);
    if (change->pair_count)
        check->runs = change->pair_count;
    for (unsigned i = 0; i < check->runs; i++) {
        struct run_pair run = {0};

        if (change->pair_count)
            run = change->pairs[i];
        else
            run.after = run_at(&change->after, i, check->runs);
        if (!change->pair_count && limit->on_change)
            run.before = run_at(&change->before, i, check->runs);
        ctr_value excess = excess_of(limit, change, run);

        check->runs_past += excess != 0;
        if (magnitude_of(excess) > magnitude_of(check->excess))
            check->excess = excess;
    }
}

static struct margin margin_of(const struct limit *limit, const struct change *change,
                               enum direction outwards)
{
    struct amount bound = looser_bound(limit, change);
    struct margin margin = {0};

    if (bound.unit == AMOUNT_PERCENT)
        margin.percent = (long double)scaled(bound, PERCENT) / PERCENT;
    else
        margin.amount = (long double)amount_of(bound, change);
    if (limit->strict)
        margin.amount -= 0.5 * outwards;
    return margin;
}

static ctr_value spread_of(const struct side_values *side)
{
    return side->run_count ? ctr_value_subtract(side->runs[side->run_count - 1], side->runs[0]) : 0;
}

/* The excess that there would be if AFTER were off by so many times the spread of the runs. */
static ctr_value excess_if_off(const struct limit *limit, const struct change *change, int spreads)
{
    ctr_value spread = ctr_value_add(spread_of(&change->before), spread_of(&change->after));
    ctr_value after = ctr_value_add(change->after.value, scale_up(spread, spreads));

    return excess_of(limit, change, (struct run_pair){change->before.value, after});
}

static bool is_far_past(const struct limit *limit, const struct change *change, int spreads)
{
    return excess_if_off(limit, change, -spreads) > 0 || excess_if_off(limit, change, spreads) < 0;
}

/* Too few runs for a test are enough if they are so alike that further ones would say the same. */
static bool few_runs_suffice(const struct limit *limit, const struct change *change)
{
    if (!excess_if_off(limit, change, -STEADY_FACTOR) &&
        !excess_if_off(limit, change, STEADY_FACTOR))
        return true;
    return change->after.run_count >= RUNS_FOR_A_BREACH &&
           is_far_past(limit, change, STEADY_FACTOR);
}

/*
 * A median inside the bound proves as little as one outside it, if the runs are far apart. So noisy
 * runs pass only if they rule out a large breach. The test of pairs sees through a drifting load,
 * and the other through one slow run, so either may do that.
 */
static void check_noisy_runs(const struct limit *limit, struct limit_check *check)
{
    struct change *change = &check->change;
    weigher *weigh = limit->on_change ? weigh_against_before : weigh_against_bound;
    enum direction outwards = limit->relation == AT_MOST ? UPWARDS : DOWNWARDS;
    struct margin margin = margin_of(limit, change, outwards);
    struct significance breach = weigh(change, margin, outwards);

    check->p = breach.p;
    if (check->excess && (breach.p <= SIGNIFICANCE_LEVEL || breach.unanimous)) {
        /* Three pairs all agree once in 20 tries by chance, and --exec could have made more. */
        bool may_be_chance = change->pair_count &&
                             fmin(breach.p, breach.p_apart) > SIGNIFICANCE_LEVEL &&
                             !is_far_past(limit, change, CHANCE_FACTOR);

        change->verdict = may_be_chance ? VERDICT_UNSURE : VERDICT_BROKEN;
        check->is_close = !breach.unanimous && fmin(breach.p, breach.p_signs) > CLEARLY_BROKEN;
        return;
    }
    margin.widened = outwards;
    struct significance small = weigh(change, margin, -outwards);
    double p_large = small.unanimous ? 0 : fmin(small.p, small.p_apart);

    if (p_large > RULING_OUT_LEVEL)
        change->verdict = VERDICT_UNSURE;
    else
        change->verdict = check->excess ? VERDICT_NOISE : VERDICT_HELD;
    check->is_close = p_large > CLEARLY_RULED_OUT || breach.p <= CLEARLY_NOT_BROKEN;
}

struct limit_check check_limit(const struct limit *limit, const struct change *change)
{
    struct limit_check check = {.change = *change, .p = NAN};
    bool noisy = is_noisy(&change->after) || (limit->on_change && is_noisy(&change->before));

    check.change.verdict = VERDICT_BROKEN;
    if (!change->after.run_count)
        return check;
    if (noisy && is_on_every_run(limit))
        check_every_run(limit, &check);
    else
        check.excess =
            excess_of(limit, change, (struct run_pair){change->before.value, change->after.value});
    if (noisy && !is_on_every_run(limit))
        check_noisy_runs(limit, &check);
    else if (!check.excess)
        check.change.verdict = VERDICT_HELD;
    if (change->after.run_count < RUNS_FOR_A_TEST) {
        check.is_close = !few_runs_suffice(limit, change);
        /* So few runs cannot give a small p, which would cast doubt where there is none. */
        if (!check.is_close)
            check.p = NAN;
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

void text_add_movement(struct text *text, const struct change *change)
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

void text_add_shortfall(struct text *text, const struct limit_check *check)
{
    const struct change *change = &check->change;

    if (check->runs_past)
        text_printf(text, ", but %u of %u runs miss", check->runs_past, check->runs);
    if (check->excess) {
        text_add_amount(text, check->runs_past ? ", the worst being " : ", ", change,
                        magnitude_of(check->excess));
        text_add(text, check->excess > 0 ? " too high" : " too low");
    }
    if (change->verdict == VERDICT_NOISE)
        text_add(text, ", but within noise");
    if (change->verdict == VERDICT_UNSURE)
        text_printf(text, ", and %u %s can neither show a breach nor rule out a large one",
                    change->after.run_count, change->after.run_count == 1 ? "run" : "runs");
    else if (change->verdict == VERDICT_NOISE || check->p <= SIGNIFICANCE_LEVEL)
        text_printf(text, " (p = %.2g)", check->p);
}

void text_add_check(struct text *text, const struct limit_check *check)
{
    const struct change *change = &check->change;
    struct cell name = change_name_cell(change);

    text_add_printable(text, change->series->origin->program);
    text_add_char(text, ' ');
    text_add_cell(text, &name, true, true);
    text_add_movement(text, change);
    text_add_shortfall(text, check);
    if (change->verdict == VERDICT_UNSURE)
        text_add(text, ": " ADVICE_IF_UNSURE);
    if (check->causes) {
        text_add(text, "; ");
        text_add_causes(text, check->causes);
    }
}
