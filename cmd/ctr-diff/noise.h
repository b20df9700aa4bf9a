/*
 * Tells a real change from noise, by the runs of its two sides. A limit's verdict, the P column and
 * the confidence interval all come from the one test.
 */
#ifndef CTR_DIFF_NOISE_H
#define CTR_DIFF_NOISE_H

#include "ctr-diff/change.h"

/* Of each one-sided test. So a confidence interval, which has two sides, is of 98%. */
#define SIGNIFICANCE_LEVEL 0.01

enum direction { DOWNWARDS = -1, UPWARDS = 1 };

/* How far AFTER may be from BEFORE: a percentage of BEFORE's magnitude, plus an amount. */
struct margin {
    long double percent, amount;
};

/* What speaks for AFTER being beyond what is allowed. */
struct evidence {
    double p;
    bool unanimous; /* no run speaks against it, which is all that a few runs can show */
};

/* AFTER must have a run. A BEFORE with none counts as 0. */
struct evidence weigh_against_before(const struct change *change, struct margin margin,
                                     enum direction direction);
struct evidence weigh_against_bound(const struct side_values *after, ctr_value bound,
                                    enum direction direction);

/* The two-sided p of there being any change; NAN unless the runs are noisy. */
double change_p_value(const struct change *change);

/*
 * One end of the confidence interval of a paired change, as a percentage of BEFORE. NAN if there
 * are too few pairs for it to have an end, or a run of BEFORE is 0.
 */
double confidence_bound(const struct change *change, enum direction end);

#endif
