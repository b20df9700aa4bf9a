/* Finds a level that rises steadily, which no comparison of the range with the baseline shows. */
#ifndef CTR_WHY_TREND_H
#define CTR_WHY_TREND_H

#include "ctr-why/course.h"

/* A steady rise that lasts to the end of a course. A zeroed one is none. */
struct climb {
    double evidence; /* the logarithm of the odds against a random walk's rising so often */
    double since;    /* by the course's time */
    double from, to; /* the levels */
};

/* The one that has the most evidence, of those from three ranges long to all of the course. */
struct climb find_climb(const struct course *course);

/* The straight line that best fits some steps of equal length. */
struct line {
    double slope;       /* for each step */
    double correlation; /* of the values with time; 0 if one is NAN, or all are the same */
};

struct line fit_line(const double *values, size_t count);

#endif
