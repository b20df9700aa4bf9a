/* Tells a real difference between sets of runs from noise. Ranks, as times have long tails. */
#include "ctr-diff/significance.h"

#include <math.h>

/* How many of a sorted set, from *next on, equal value. Moves past them. */
static double take_equal(const long double *set, size_t count, size_t *next, long double value)
{
    size_t first = *next;

    while (*next < count && set[*next] == value)
        ++*next;
    return (double)(*next - first);
}

/* By the normal approximation, corrected for ties and for continuity. */
struct evidence test_ranks(const long double *runs, size_t count, const long double *others,
                           size_t other_count)
{
    double wins = 0, ties = 0;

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
    double variance = pairs / 12 * (all + 1 - ties / (all * (all - 1)));

    return (struct evidence){
        .p = variance > 0 ? erfc((wins - pairs / 2 - 0.5) / sqrt(2 * variance)) / 2 : 1,
        .unanimous = runs[0] >= others[other_count - 1],
    };
}

struct evidence test_signs(const long double *runs, size_t count, long double bound)
{
    size_t above = 0, below = 0;
    double p = 0;

    for (size_t i = 0; i < count; i++) {
        above += runs[i] > bound;
        below += runs[i] < bound;
    }
    double tosses = (double)(above + below);

    for (size_t i = 0; i <= below; i++)
        p += exp(lgamma(tosses + 1) - lgamma((double)i + 1) - lgamma(tosses - (double)i + 1) -
                 tosses * M_LN2);
    return (struct evidence){.p = p, .unanimous = !below};
}
