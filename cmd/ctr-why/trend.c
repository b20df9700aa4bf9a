/*
 * A stretch is cut into equal parts, and the sign test is put to their means: how many are above
 * the one before, and how many below? So neither a single jump nor a level that wanders is a climb.
 * Longer stretches have longer parts, in which noise and a garbage collector's saw-tooth average
 * out.
 */
#include "ctr-why/course.h"

#include <math.h>
#include <stdbool.h>
#include <sys/param.h>

#define MOST_PARTS 32
#define SHORTEST_RANGES 3
/* A climb adds at least this share to the level, so a time of day is none. */
#define LEAST_GROWTH 0.02

/* The logarithm of the odds against so few falls, if each move were a toss of a coin. */
static double sign_test(int rises, int falls)
{
    double ways = 1, sum = 1;

    for (int i = 1; i <= falls; i++) {
        ways *= (double)(rises + falls - i + 1) / i;
        sum += ways;
    }
    return (rises + falls) * M_LN2 - log(sum);
}

static struct climb climb_since(const struct course *course, size_t first)
{
    double since = course->edges[first], length = range_seconds(course) - since;
    /* Parts within one step would all have its mean. */
    long parts = MIN(MOST_PARTS, lround(length / step_seconds(course, first)));
    double part = length / (double)parts;
    struct climb climb = {.since = since, .from = NAN, .to = NAN};
    int rises = 0, falls = 0;

    for (long i = 0; i < parts; i++) {
        double mean = course_mean(course, since + part * (double)i, since + part * (double)(i + 1));
        /* The same numbers, added up in other shares, are not quite the same. */
        double rounding = fabs(mean) * 1e-12;

        if (isnan(mean))
            continue;
        rises += mean > climb.to + rounding;
        falls += mean < climb.to - rounding;
        climb.to = mean;
        if (isnan(climb.from))
            climb.from = mean;
    }
    bool goes_on = course_mean(course, -part, range_seconds(course)) >
                   course_mean(course, -range_seconds(course) - 2 * part, -part);

    if (goes_on && climb.to - climb.from > LEAST_GROWTH * fabs(climb.from))
        climb.evidence = sign_test(rises, falls);
    return climb;
}

struct climb find_climb(const struct course *course)
{
    double range = range_seconds(course), length = SHORTEST_RANGES * range;
    struct climb best = {0};
    size_t first;

    do {
        first = course_step_at(course, range - length);
        struct climb climb = climb_since(course, first);

        if (climb.evidence > 0 && climb.evidence >= best.evidence)
            best = climb;
        length *= M_SQRT2;
    } while (first > 0);
    return best;
}

double correlation_with_time(const double *values, size_t count)
{
    double middle = (double)(count - 1) / 2;
    double sum = 0, squares = 0, products = 0, time_squares = 0;

    for (size_t i = 0; i < count; i++) {
        double value = values[i] - values[0], time = (double)i - middle;

        sum += value;
        squares += value * value;
        products += value * time;
        time_squares += time * time;
    }
    double variation = squares - sum * sum / (double)count;

    return variation > 0 ? products / sqrt(time_squares * variation) : 0;
}
