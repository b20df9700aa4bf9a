/* When a gauge will reach a level, as far as its recent past tells. */
#ifndef COMMON_ASK_TREND_H
#define COMMON_ASK_TREND_H

#include <stddef.h>

/* With fewer points, one outlier could not be told from a trend. */
#define FEWEST_TREND_POINTS 5

struct trend_point {
    double time, level;
};

/*
 * The time from the last point until the level is reached: 0 if it has been, and infinite if it
 * never will be. The points must be in the order of their times, and are overwritten.
 */
double time_to_level(struct trend_point *points, size_t count, double level);

#endif
