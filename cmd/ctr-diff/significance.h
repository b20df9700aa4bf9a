/*
 * One-sided statistical tests on plain numbers. They go by ranks, since times have long tails. Each
 * gives p: the chance that noise alone would make the runs look at least this much higher.
 */
#ifndef CTR_DIFF_SIGNIFICANCE_H
#define CTR_DIFF_SIGNIFICANCE_H

#include <stddef.h>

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
