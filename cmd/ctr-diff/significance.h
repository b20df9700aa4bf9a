/* Tells a real difference between sets of runs from noise. */
#ifndef CTR_DIFF_SIGNIFICANCE_H
#define CTR_DIFF_SIGNIFICANCE_H

#include <stdbool.h>
#include <stddef.h>

#define SIGNIFICANCE_LEVEL 0.01

/* What a one-sided test says for "the runs are higher". */
struct evidence {
    double p;
    bool unanimous; /* no run speaks against it: all that a few runs can show */
};

/* The Mann-Whitney U test. Both sets are in rising order, and neither is empty. */
struct evidence test_ranks(const long double *runs, size_t count, const long double *others,
                           size_t other_count);

/* The sign test, of runs against a fixed bound. */
struct evidence test_signs(const long double *runs, size_t count, long double bound);

#endif
