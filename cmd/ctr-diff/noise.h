/*
 * Tells a real change from noise, by the runs of its two sides. A limit's verdict, the P column and
 * the confidence interval all come from the same tests. They are one-sided and go by ranks, since
 * times have long tails. Each gives p: the chance that noise alone would make the runs look at
 * least this far beyond what they are held against.
 */
#ifndef CTR_DIFF_NOISE_H
#define CTR_DIFF_NOISE_H

#include "ctr-diff/change.h"

/* Of each one-sided test. So a confidence interval, which has two sides, is of 98%. */
#define SIGNIFICANCE_LEVEL 0.01

/* A breach is large if it is past what a limit allows by this share of that. */
#define LARGE_BREACH 0.1

enum direction { DOWNWARDS = -1, UPWARDS = 1 };

/* How far AFTER may be from BEFORE: a percentage of BEFORE's magnitude, plus an amount. */
struct margin {
    long double percent, amount;
    int widened; /* 0, or a direction: it is moved that way, to where a breach would be large */
};

/* What speaks for AFTER being beyond a margin, in one direction. */
struct significance {
    double p;
    double p_apart; /* the same, with no regard to which runs were made in a pair */
    double p_signs; /* the same, by only how many pairs or runs are beyond it */
    bool unanimous; /* no run speaks against it, which is all that a few runs can show */
};

/*
 * AFTER must have a run. The first holds it against BEFORE's runs, or against 0 if there are none.
 * The second holds it against the margin's amount alone.
 */
typedef struct significance weigher(const struct change *change, struct margin margin,
                                    enum direction direction);
weigher weigh_against_before, weigh_against_bound;

/* The two-sided p of there being any change; NAN unless the runs are noisy. */
double change_p_value(const struct change *change);

/*
 * One end of the confidence interval of a paired change, as a percentage of BEFORE. NAN if there
 * are too few pairs for it to have an end, or a run of BEFORE is 0.
 */
double confidence_bound(const struct change *change, enum direction end);

/* The Mann-Whitney U test, of runs against other runs. It sorts both, and neither may be empty. */
double rank_sum_test(long double *runs, size_t count, long double *others, size_t other_count);

/* Wilcoxon's signed-rank test, of paired runs' differences against zero. It reorders them. */
double signed_rank_test(long double *differences, size_t count);

/*
 * The test for runs that were made in pairs: runs[i] against others[i].
 *
 * A busy machine only ever adds to a time, so a difference between two quick runs says much, and
 * one between two slow runs little. The signed-rank test of plain differences has that backwards:
 * the most disturbed pairs get the highest ranks. So each run is first given its Savage score among
 * all of them, as in the log-rank test, which spreads the lowest apart and draws the highest
 * together. Scores take no notice of which side a run is on, so the rate of false alarms stays as
 * it was.
 */
double paired_test(const long double *runs, const long double *others, size_t count);

/* The sign test, of so many runs above a bound and so many below. */
double sign_test(size_t above, size_t below);

#endif
