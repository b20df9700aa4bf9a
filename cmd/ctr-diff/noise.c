/* Puts a change's runs to the test that suits them. */
#include "ctr-diff/noise.h"

#include "common/base/memory.h"
#include "ctr-diff/significance.h"

#include <math.h>
#include <stdlib.h>

/* Enough to narrow any interval's end to far fewer digits than are shown. */
#define BISECTIONS 48

static long double allowed_after(ctr_value before, struct margin margin)
{
    return (long double)before + fabsl((long double)before) * margin.percent / 100 + margin.amount;
}

static double test_pairs(const struct change *change, struct margin margin,
                         enum direction direction)
{
    size_t count = change->pair_count;
    long double *runs = allocate(count, sizeof(*runs));
    long double *allowed = allocate(count, sizeof(*allowed));

    for (size_t i = 0; i < count; i++) {
        runs[i] = (long double)change->pairs[i].after;
        allowed[i] = allowed_after(change->pairs[i].before, margin);
    }
    double p = direction == UPWARDS ? paired_test(runs, allowed, count)
                                    : paired_test(allowed, runs, count);

    free(runs);
    free(allowed);
    return p;
}

struct evidence weigh_against_before(const struct change *change, struct margin margin,
                                     enum direction direction)
{
    const struct side_values *before = &change->before, *after = &change->after;
    size_t allowed_count = before->run_count ? before->run_count : 1;
    long double *allowed = allocate(allowed_count, sizeof(*allowed));
    long double *runs = allocate(after->run_count, sizeof(*runs));
    struct evidence evidence;

    /* The tests ask whether runs are higher, so for a fall everything is turned over. */
    for (size_t i = 0; i < allowed_count; i++)
        allowed[i] = direction * allowed_after(before->run_count ? before->runs[i] : 0, margin);
    for (size_t i = 0; i < after->run_count; i++)
        runs[i] = direction * (long double)after->runs[i];
    evidence.p = rank_sum_test(runs, after->run_count, allowed, allowed_count);
    evidence.unanimous = runs[0] >= allowed[allowed_count - 1];
    if (change->pair_count)
        evidence.p = test_pairs(change, margin, direction);
    free(allowed);
    free(runs);
    return evidence;
}

struct evidence weigh_against_bound(const struct side_values *after, ctr_value bound,
                                    enum direction direction)
{
    size_t beyond = 0, within = 0;

    for (unsigned i = 0; i < after->run_count; i++) {
        if (after->runs[i] == bound)
            continue;
        if ((after->runs[i] > bound) == (direction == UPWARDS))
            beyond++;
        else
            within++;
    }
    return (struct evidence){sign_test(beyond, within), .unanimous = within == 0};
}

double change_p_value(const struct change *change)
{
    if (!change->before.run_count || !change->after.run_count)
        return NAN;
    if (!is_noisy(&change->before) && !is_noisy(&change->after))
        return NAN;
    double rose = weigh_against_before(change, (struct margin){0}, UPWARDS).p;
    double fell = weigh_against_before(change, (struct margin){0}, DOWNWARDS).p;

    return fmin(2 * fmin(rose, fell), 1);
}

/* Finds the least and the greatest percentage of any pair. False if one has none. */
static bool range_of_pairs(const struct change *change, long double *least, long double *greatest)
{
    *least = INFINITY;
    *greatest = -INFINITY;
    for (unsigned i = 0; i < change->pair_count; i++) {
        long double before = (long double)change->pairs[i].before;

        if (before == 0)
            return false;
        long double percent = 100 * ((long double)change->pairs[i].after - before) / fabsl(before);

        *least = fminl(*least, percent);
        *greatest = fmaxl(*greatest, percent);
    }
    return true;
}

/* Whether the test finds the true change short of a percentage that lies past one of its ends. */
static bool rules_out(const struct change *change, long double percent, enum direction end)
{
    enum direction inwards = end == UPWARDS ? DOWNWARDS : UPWARDS;

    return test_pairs(change, (struct margin){percent}, inwards) <= SIGNIFICANCE_LEVEL;
}

/* The interval is the set of percentages that the test does not rule out. */
double confidence_bound(const struct change *change, enum direction end)
{
    long double least, greatest;

    if (change->pair_count < 2 || !range_of_pairs(change, &least, &greatest))
        return NAN;
    if (least == greatest)
        return (double)least;
    long double step = (greatest - least) / 1024;
    long double inside = end == UPWARDS ? least : greatest;
    long double outside = end == UPWARDS ? greatest + step : least - step;

    if (!rules_out(change, outside, end))
        return NAN;
    for (int i = 0; i < BISECTIONS; i++) {
        long double middle = (inside + outside) / 2;

        if (rules_out(change, middle, end))
            outside = middle;
        else
            inside = middle;
    }
    /* Rounded, so that an end at exactly 0 does not show as a speck above or below it. */
    return (double)(roundl(inside * 1e6) / 1e6) + 0.0;
}
