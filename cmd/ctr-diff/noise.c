/*
 * The tests on plain numbers come first, and then their use on a change's runs. The two rank tests
 * use the normal approximation, corrected for ties and for continuity.
 */
#include "ctr-diff/noise.h"

#include "common/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Enough to narrow any interval's end to far fewer digits than are shown. */
#define BISECTIONS 48

static int compare_reals(const void *left, const void *right)
{
    const long double *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static int compare_magnitudes(const void *left, const void *right)
{
    long double a = fabsl(*(const long double *)left), b = fabsl(*(const long double *)right);

    return (a > b) - (a < b);
}

/* The chance of a statistic at least this far above its mean. */
static double upper_tail(double above_mean, double variance)
{
    return variance > 0 ? erfc((above_mean - 0.5) / sqrt(2 * variance)) / 2 : 1;
}

/* How many of a sorted set, from *next on, equal value. Moves past them. */
static double take_equal(const long double *set, size_t count, size_t *next, long double value)
{
    size_t first = *next;

    while (*next < count && set[*next] == value)
        ++*next;
    return (double)(*next - first);
}

double rank_sum_test(long double *runs, size_t count, long double *others, size_t other_count)
{
    double wins = 0, ties = 0;

    assert(count && other_count);
    qsort(runs, count, sizeof(*runs), compare_reals);
    qsort(others, other_count, sizeof(*others), compare_reals);
    for (size_t i = 0, j = 0; i < count || j < other_count;) {
        long double value =
            j == other_count || (i < count && runs[i] < others[j]) ? runs[i] : others[j];
        double below = (double)j;
        double ours = take_equal(runs, count, &i, value);
        double theirs = take_equal(others, other_count, &j, value);

        wins += ours * (below + theirs / 2);
        ties += pow(ours + theirs, 3) - (ours + theirs);
    }
    double pairs = (double)count * (double)other_count, all = (double)(count + other_count);

    return upper_tail(wins - pairs / 2, pairs / 12 * (all + 1 - ties / (all * (all - 1))));
}

double signed_rank_test(long double *differences, size_t count)
{
    double above_mean = 0, variance = 0;
    size_t zeros = 0;

    qsort(differences, count, sizeof(*differences), compare_magnitudes);
    take_equal(differences, count, &zeros, 0);

    /* Zeros have no rank, and differences of one size share the mean of their ranks. */
    for (size_t first = zeros, end = zeros; first < count; first = end) {
        while (end < count && fabsl(differences[end]) == fabsl(differences[first]))
            end++;
        double rank = (double)(first + 1 + end) / 2 - (double)zeros;

        for (size_t i = first; i < end; i++) {
            above_mean += differences[i] > 0 ? rank / 2 : -rank / 2;
            variance += rank * rank / 4;
        }
    }
    return upper_tail(above_mean, variance);
}

struct scored_run {
    long double value; /* first, for compare_reals() */
    size_t pair;
    int sign; /* of its score in its pair's difference */
};

double paired_test(const long double *runs, const long double *others, size_t count)
{
    size_t total = 2 * count;
    struct scored_run *all = allocate(total, sizeof(*all));
    long double *differences = allocate(count, sizeof(*differences));
    long double score = 0;

    for (size_t i = 0; i < count; i++) {
        all[2 * i] = (struct scored_run){runs[i], i, 1};
        all[2 * i + 1] = (struct scored_run){others[i], i, -1};
    }
    qsort(all, total, sizeof(*all), compare_reals);

    /* The step from rank k to the next is 1/k. Equal runs share the mean of their scores. */
    for (size_t first = 0, end = 0; first < total; first = end) {
        long double sum = 0;

        for (; end < total && all[end].value == all[first].value; end++) {
            sum += score;
            score += 1.0L / (long double)(end + 1);
        }
        for (size_t i = first; i < end; i++)
            differences[all[i].pair] += all[i].sign * sum / (long double)(end - first);
    }
    double p = signed_rank_test(differences, count);

    free(all);
    free(differences);
    return p;
}

double sign_test(size_t above, size_t below)
{
    double tosses = (double)(above + below), p = 0;

    for (size_t i = 0; i <= below; i++)
        p += exp(lgamma(tosses + 1) - lgamma((double)i + 1) - lgamma(tosses - (double)i + 1) -
                 tosses * M_LN2);
    return p;
}

/* The level that a margin allows. Widening adds half a unit at least, for a run at the bound. */
static long double allowed_after(ctr_value before, struct margin margin)
{
    long double start = (long double)before;
    long double level = start + fabsl(start) * margin.percent / 100 + margin.amount;

    return level + margin.widened * fmaxl(fabsl(level) * LARGE_BREACH, 0.5);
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

static double test_signs_of_pairs(const struct change *change, struct margin margin,
                                  enum direction direction)
{
    size_t beyond = 0;

    for (unsigned i = 0; i < change->pair_count; i++) {
        struct run_pair pair = change->pairs[i];

        beyond += direction * ((long double)pair.after - allowed_after(pair.before, margin)) > 0;
    }
    return sign_test(beyond, change->pair_count - beyond);
}

struct significance weigh_against_before(const struct change *change, struct margin margin,
                                         enum direction direction)
{
    const struct side_values *before = &change->before, *after = &change->after;
    size_t allowed_count = before->run_count ? before->run_count : 1;
    long double *allowed = allocate(allowed_count, sizeof(*allowed));
    long double *runs = allocate(after->run_count, sizeof(*runs));
    struct significance found;

    /* The tests ask whether runs are higher, so for a fall everything is turned over. */
    for (size_t i = 0; i < allowed_count; i++)
        allowed[i] = direction * allowed_after(before->run_count ? before->runs[i] : 0, margin);
    for (size_t i = 0; i < after->run_count; i++)
        runs[i] = direction * (long double)after->runs[i];
    found.p_apart = rank_sum_test(runs, after->run_count, allowed, allowed_count);
    found.p = change->pair_count ? test_pairs(change, margin, direction) : found.p_apart;
    found.p_signs = test_signs_of_pairs(change, margin, direction);
    found.unanimous = runs[0] >= allowed[allowed_count - 1];
    free(allowed);
    free(runs);
    return found;
}

struct significance weigh_against_bound(const struct change *change, struct margin margin,
                                        enum direction direction)
{
    long double bound = allowed_after(0, margin);
    size_t beyond = 0, within = 0;

    for (unsigned i = 0; i < change->after.run_count; i++) {
        long double past = direction * ((long double)change->after.runs[i] - bound);

        beyond += past > 0;
        within += past < 0;
    }
    double p = sign_test(beyond, within);

    return (struct significance){p, p, p, .unanimous = within == 0};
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
