#include "ctr-why/course.h"

#include "common/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

void course_open(struct course *course, size_t before, size_t count)
{
    assert(before > 0 && count > before);
    double *numbers = allocate(3 * count + 1, sizeof(*numbers));

    *course = (struct course){.count = count,
                              .before = before,
                              .means = numbers,
                              .peaks = numbers + count,
                              .edges = numbers + 2 * count};
}

void course_close(struct course *course)
{
    free(course->means);
}

size_t course_step_at(const struct course *course, double time)
{
    size_t low = 0, high = course->count - 1;

    while (low < high) {
        size_t middle = (low + high + 1) / 2;

        if (course->edges[middle] <= time)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

double course_mean(const struct course *course, double since, double until)
{
    double sum = 0, known = 0;

    for (size_t i = course_step_at(course, since); i < course->count; i++) {
        double seconds = MIN(until, course->edges[i + 1]) - MAX(since, course->edges[i]);

        if (seconds <= 0)
            break;
        if (isnan(course->means[i]))
            continue;
        sum += course->means[i] * seconds;
        known += seconds;
    }
    return known > 0 ? sum / known : NAN;
}

double course_median(const struct course *course, size_t first, size_t end)
{
    double *known = allocate(end - first, sizeof(*known));
    size_t count = 0;

    for (size_t i = first; i < end; i++)
        if (!isnan(course->means[i]))
            known[count++] = course->means[i];
    double median = count ? median_of(known, count) : NAN;

    free(known);
    return median;
}

void course_differentiate(struct course *course)
{
    for (size_t i = course->count - 1; i > 0; i--) {
        double apart = (course->edges[i + 1] - course->edges[i - 1]) / 2;

        course->means[i] = (course->means[i] - course->means[i - 1]) / apart;
        course->peaks[i] = course->means[i];
    }
    course->means[0] = NAN;
    course->peaks[0] = NAN;
}

/* By Hoare's selection: qsort() would take most of ctr-why's time. */
double median_of(double *numbers, size_t count)
{
    assert(count > 0);
    ptrdiff_t middle = (ptrdiff_t)count / 2, low = 0, high = (ptrdiff_t)count - 1;

    while (low < high) {
        double pivot = numbers[middle];
        ptrdiff_t left = low, right = high;

        while (left <= right) {
            while (numbers[left] < pivot)
                left++;
            while (numbers[right] > pivot)
                right--;
            if (left > right)
                break;
            double swapped = numbers[left];

            numbers[left++] = numbers[right];
            numbers[right--] = swapped;
        }
        if (right < middle)
            low = left;
        if (left > middle)
            high = right;
    }
    if (count % 2)
        return numbers[middle];
    double below = numbers[0];

    for (ptrdiff_t i = 1; i < middle; i++)
        below = MAX(below, numbers[i]);
    return (below + numbers[middle]) / 2;
}
