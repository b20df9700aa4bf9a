/*
 * Measures how far a statistic left its own usual behaviour. It sees only numbers: one for each
 * step of the baseline, and then one for each step of the range. surprise.c explains the method.
 */
#ifndef CTR_WHY_SURPRISE_H
#define CTR_WHY_SURPRISE_H

#include <stddef.h>

/* With fewer steps than this in the baseline, nothing can be called usual. */
#define FEWEST_BASELINE_STEPS 8
#define MOST_REHEARSALS 8

/* What the numbers are, which says how much of a change is mere noise. */
enum scale {
    SCALE_RATE,        /* events a second */
    SCALE_OBSERVATION, /* a quantile or a mean of what was observed */
    SCALE_WHOLE_LEVEL, /* a gauge, in whole units */
    SCALE_REAL_LEVEL,  /* one with decimals, or derived, whose unit says nothing of its noise */
};

/* The evidence of a change, as the logarithm of the odds against it. Neither is below 0. */
struct surprise {
    double lasting; /* of one that held for most of the range */
    double brief;   /* of one of any length */
    int side;       /* of the greater: 1 for up, and -1 for down */

    double if_first; /* what brief would be, without the baseline's furthest move to that side */
};

/* Judges many statistics over the same steps, and learns from them what is remarkable. */
struct scorer {
    size_t baseline_steps, steps; /* steps counts the range's too */
    size_t steps_per_range;       /* how many whole steps the range is worth */
    double step_seconds;          /* the length of a whole step */
    double *weights;              /* by step: 1, or less for a short one */

    /* Of the statistic at hand. */
    double *deviations, *scratch; /* by step */
    double correlation;

    /* Of all so far. */
    size_t judged;
    size_t rehearsal_count;
    struct surprise rehearsals[MOST_REHEARSALS]; /* the greatest in each stretch of the baseline */
};

/* seconds has the length of each step. The range has at least one. */
void scorer_open(struct scorer *scorer, const double *seconds, size_t baseline_steps, size_t steps);

/* values has a number for each step, or NAN where there is none. */
struct surprise scorer_judge(struct scorer *scorer, enum scale scale, const double *values);

/* How far a level moved into a step from the one before, for each whole step's time. */
double scorer_slope(const struct scorer *scorer, const double *values, size_t step);

/* What it takes to stand out among all that have been judged. */
struct surprise scorer_threshold(const struct scorer *scorer);

/* 1 or more if the surprise stands out. */
double surprise_score(struct surprise surprise, struct surprise threshold);

void scorer_close(struct scorer *scorer);

#endif
