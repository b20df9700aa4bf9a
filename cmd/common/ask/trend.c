/*
 * A disk fills steadily, and now and then falls back at a stroke. A line fitted to all of that
 * would follow neither. So the falls, or clean-ups, are taken out, and the line is fitted to what
 * is left. If they keep coming, the gauge is a saw-tooth, and it is the peaks that must reach the
 * level.
 *
 * Every fit is Theil and Sen's: the median of the slopes between all pairs of points. The gauge is
 * first mirrored, if need be, so that it rises.
 */
#include "common/ask/trend.h"

#include "common/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* A change from one point to the next is a jump if it is so many times the usual size. */
#define JUMP 6

struct trend_line {
    double slope, at_zero;
};

static int compare_reals(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* Reorders them. */
static double median(double *numbers, size_t count)
{
    assert(count > 0);
    qsort(numbers, count, sizeof(*numbers), compare_reals);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

static struct trend_line fit_line(const struct trend_point *points, size_t count)
{
    double *numbers = allocate(count * count, sizeof(*numbers));
    struct trend_line line;
    size_t pairs = 0;

    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++)
            numbers[pairs++] =
                (points[j].level - points[i].level) / (points[j].time - points[i].time);
    line.slope = median(numbers, pairs);
    for (size_t i = 0; i < count; i++)
        numbers[i] = points[i].level - line.slope * points[i].time;
    line.at_zero = median(numbers, count);
    free(numbers);
    return line;
}

/* The change from the point before. */
static double change_at(const struct trend_point *points, size_t index)
{
    return points[index].level - points[index - 1].level;
}

static double usual_change(const struct trend_point *points, size_t count, bool size_only)
{
    double *changes = allocate(count, sizeof(*changes));

    for (size_t i = 1; i < count; i++)
        changes[i - 1] = size_only ? fabs(change_at(points, i)) : change_at(points, i);
    double usual = median(changes, count - 1);

    free(changes);
    return usual;
}

/* An outlier is a jump that the next change mostly takes back. It is put between its neighbours. */
static void remove_outliers(struct trend_point *points, size_t count, double jump)
{
    for (size_t i = 1; i + 1 < count; i++) {
        double there = change_at(points, i), back = change_at(points, i + 1);

        if (fabs(there) > jump && fabs(back) > jump && fabs(there + back) < fabs(there) / 2)
            points[i].level = (points[i - 1].level + points[i + 1].level) / 2;
    }
}

/* The gauge rises along the line, and is cut back at each peak. */
static double time_to_level_by_teeth(const struct trend_point *peaks, size_t count,
                                     double time_by_line, double slope, double level)
{
    struct trend_line tops = fit_line(peaks, count);
    double last = peaks[count - 1].time, period = (last - peaks[0].time) / (double)(count - 1);

    /* The clean-ups have stopped, or the next will come too late. */
    if (last + 1.25 * period < 0 || time_by_line <= last + period)
        return time_by_line;
    if (tops.slope <= 0)
        return INFINITY;
    double teeth = ((level - tops.at_zero) / tops.slope - last) / period;

    if (teeth > 1e15)
        return INFINITY;
    /* As ceil(), which would have every command load libm. */
    double peak_time = last + period * (teeth < 2 ? 2 : (double)(long long)teeth + 1);
    double excess = tops.at_zero + tops.slope * peak_time - level;
    double time = peak_time - excess / slope;

    return time > peak_time - period ? time : peak_time - period;
}

/*
 * Joins the pieces between jumps, keeping the last where it is. Several jumps up are how the gauge
 * grows, and stay. Returns the number of peaks, each of which is the point before a fall.
 */
static size_t remove_jumps(struct trend_point *points, size_t count, double jump, double usual,
                           struct trend_point *peaks)
{
    size_t rises = 0, falls = 0;

    for (size_t i = 1; i < count; i++) {
        rises += change_at(points, i) > jump;
        if (change_at(points, i) < -jump)
            peaks[falls++] = points[i - 1];
    }
    double removed = 0, later = points[count - 1].level;

    for (size_t i = count - 1; i > 0; i--) {
        double change = later - points[i - 1].level;

        later = points[i - 1].level;
        if (change < -jump || (change > jump && rises == 1))
            removed += change - usual;
        points[i - 1].level += removed;
    }
    return falls;
}

double time_to_level(struct trend_point *points, size_t count, double level)
{
    assert(count >= FEWEST_TREND_POINTS);
    double jump = JUMP * usual_change(points, count, true), now = points[count - 1].time;

    remove_outliers(points, count, jump);
    double usual = usual_change(points, count, false);
    double first = points[0].level, last = points[count - 1].level;

    if (last == level)
        return 0;
    bool has_crossed = (first < level) != (last < level);
    /* A gauge with no steady change of its own is taken to be heading from where it was. */
    bool is_steady = fabs(usual) > jump / JUMP / 2;
    double sign = (is_steady ? usual > 0 : first < level) ? 1 : -1;

    if (sign * last > sign * level)
        return has_crossed ? 0 : INFINITY;
    for (size_t i = 0; i < count; i++)
        points[i] = (struct trend_point){points[i].time - now, sign * points[i].level};
    struct trend_point *peaks = allocate(count, sizeof(*peaks));
    size_t peak_count = remove_jumps(points, count, jump, sign * usual, peaks);
    struct trend_line line = fit_line(points, count);
    double time = INFINITY;

    if (line.slope > 0)
        time = (sign * level - line.at_zero) / line.slope;
    if (line.slope > 0 && peak_count > 1)
        time = time_to_level_by_teeth(peaks, peak_count, time, line.slope, sign * level);
    free(peaks);
    return time > 0 ? time : 0;
}
