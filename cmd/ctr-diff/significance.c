/* The two rank tests use the normal approximation, corrected for ties and for continuity. */
#include "ctr-diff/significance.h"

#include "common/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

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
