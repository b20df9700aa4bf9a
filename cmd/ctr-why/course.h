/* The course of one statistic through time, as plain numbers, and the arithmetic on it. */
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
    double
        *edges; /* step i runs from edges[i] to edges[i + 1], in seconds; the range starts at 0 */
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

#endif
