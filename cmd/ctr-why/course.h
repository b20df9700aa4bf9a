/*
 * The course of one statistic through time, as plain numbers: the arithmetic on it, whether it
 * climbs steadily (trend.c), and whether it has done the same before (precedent.c).
 */
#ifndef CTR_WHY_COURSE_H
#define CTR_WHY_COURSE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Steps may differ in length, as old ones are coarser. The range that was asked about is the last
 * few. The numbers are negated for a fall, so that whoever reads a course looks only for a rise.
 */
struct course {
    size_t count;
    size_t before; /* how many of the steps come before the range; at least 1 */
    double *edges; /* step i is from edges[i] to edges[i + 1], in seconds from the range's start */
    double *means; /* by step; NAN where nothing is known */
    double *peaks; /* the highest within each step, if has_peaks; or else the means again */
    bool has_peaks;
};

/* The caller fills in the numbers. */
void course_open(struct course *course, size_t before, size_t count);
void course_close(struct course *course);

static inline double range_seconds(const struct course *course)
{
    return course->edges[course->count];
}

static inline double step_seconds(const struct course *course, size_t step)
{
    return course->edges[step + 1] - course->edges[step];
}

/* The step in which a time lies; or the first or the last, if it is outside them all. */
size_t course_step_at(const struct course *course, double time);

/* The mean between two times, over as much of that as is known; or NAN. */
double course_mean(const struct course *course, double since, double until);

/* The median of the means from one step up to another; or NAN. */
double course_median(const struct course *course, size_t first, size_t end);

/* Makes it the course of the slope, per second. */
void course_differentiate(struct course *course);

/* Reorders the numbers, of which there is at least one. */
double median_of(double *numbers, size_t count);

/* A steady rise that lasts to the end of a course. A zeroed one is none. */
struct climb {
    double evidence; /* the logarithm of the odds against a random walk's rising so often */
    double since;    /* by the course's time */
    double from, to; /* the levels */
};

/* The one that has the most evidence, of those from three ranges long to all of the course. */
struct climb find_climb(const struct course *course);

/* Of some steps of equal length. It is 0 if one is NAN, or all are the same. */
double correlation_with_time(const double *values, size_t count);

/* What has happened only once before may well have been an incident then, too. */
#define FEWEST_PRECEDENTS 2

/* The earlier occasions on which a statistic did the same. */
struct precedents {
    size_t count;
    double age;    /* of the latest, in seconds before the range */
    double period; /* in seconds, if they and the range keep to one; else 0 */
};

/* Whether the range's peak or its mean is clearly above that of all earlier occasions but one. */
bool is_unprecedented(const struct course *course);

/* The earlier rises that were like the range's, each measured from the level just before it. */
struct precedents find_like_rises(const struct course *course);

/* The occasions before some time on which it was as high as a level. */
struct precedents find_as_high(const struct course *course, double level, double until);

#endif
