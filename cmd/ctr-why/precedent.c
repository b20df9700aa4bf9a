/*
 * No distribution is assumed here: occasions are only counted. That is what the best detectors of
 * the Numenta Anomaly Benchmark have in common. They remember what a series has done, and allow a
 * margin beyond it.
 *
 * Old steps are coarse. A gauge's peak survives in them, but a burst in a rate is flattened, and
 * could not be told from a long and gentle swell. So a coarse step counts only for what it shows.
 * The exception is a rise that comes on schedule, where the time says what the height cannot.
 */
#include "ctr-why/course.h"

#include "common/base/list.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/*
 * A record is this many times as far from the median as the earlier highs. A mean needs more, since
 * coarse steps have flattened those.
 */
#define RECORD_PEAK 1.125
#define RECORD_MEAN 1.3
/* An earlier rise was like the range's if it was between these many times as high. */
#define LEAST_ALIKE 0.75
#define MOST_ALIKE 1.75
/* A brief rise is also nothing much beside those that were this many times as high. */
#define DWARFING 4
/* Rises less than so many ranges apart are one occasion, such as an incident that flaps. */
#define OCCASION_RANGES 2
/* A rise is measured from the median of so many ranges before it, and of no fewer steps. */
#define FOOTING_RANGES 6
#define FEWEST_FOOTING_STEPS 5

/* A rise that comes on schedule need only have this share of the range's size. */
#define SCHEDULED_SHARE 0.6
/* But it must be this many times the median distance of the steps before it from their median. */
#define VISIBLE_DISTANCES 5
/* A schedule is checked over so many periods. One of three or more may have been missed. */
#define PERIODS_CHECKED 4
/* A job may be early or late by half a range, and by this share of its period. */
#define PUNCTUALITY 0.02

struct occasion {
    double since, until;
};

struct occasions {
    struct occasion *items; /* the latest first */
    size_t count, capacity;
};

/* Steps must come latest first. */
static void add_step(struct occasions *occasions, const struct course *course, size_t step)
{
    struct occasion added = {course->edges[step], course->edges[step + 1]};
    struct occasion *later = occasions->count ? &occasions->items[occasions->count - 1] : NULL;

    if (later && later->since - added.until < OCCASION_RANGES * range_seconds(course))
        later->since = added.since;
    else
        APPEND(occasions, added);
}

/* Releases the occasions. One that runs into the range is the change itself, and no precedent. */
static struct precedents count_occasions(struct occasions *occasions)
{
    struct precedents precedents = {0};

    each_pointer(occasion, *occasions) {
        if (occasion->until == 0)
            continue;
        if (!precedents.count)
            precedents.age = -occasion->since;
        precedents.count++;
    }
    free(occasions->items);
    return precedents;
}

static double peak_of_range(const struct course *course)
{
    double peak = NAN;

    for (size_t i = course->before; i < course->count; i++)
        peak = fmax(peak, course->peaks[i]);
    return peak;
}

/* The mean over a range's length, up to the end of a step. */
static double mean_at(const struct course *course, size_t step)
{
    double until = course->edges[step + 1];

    return course_mean(course, until - range_seconds(course), until);
}

/* The same for each step before the range. Free it. */
static double *find_running_means(const struct course *course)
{
    double *means = allocate(course->before, sizeof(*means));

    for (size_t i = 0; i < course->before; i++)
        means[i] = mean_at(course, i);
    return means;
}

/* Whether a height in the range is a record, among those of each earlier step, by some margin. */
static bool is_record(const struct course *course, const double *earlier, double height,
                      double margin)
{
    double range = range_seconds(course), median = course_median(course, 0, course->before);
    double near = median + (height - median) / margin;
    double counted = INFINITY; /* when the last step to be counted began */
    size_t count = 0;

    if (!(height > median))
        return false;
    for (size_t i = course->before; i-- > 0;) {
        /* It has just been higher, so this is the tail of something that began before the range. */
        if (earlier[i] >= height && course->edges[i] >= -FOOTING_RANGES * range)
            return false;
        if (earlier[i] >= near && counted - course->edges[i + 1] >= range) {
            counted = course->edges[i];
            count++;
        }
    }
    return count < FEWEST_PRECEDENTS;
}

bool is_unprecedented(const struct course *course)
{
    double *means = find_running_means(course);
    bool is_so = is_record(course, course->peaks, peak_of_range(course), RECORD_PEAK) ||
                 is_record(course, means, mean_at(course, course->count - 1), RECORD_MEAN);

    free(means);
    return is_so;
}

static size_t first_footing_step(const struct course *course, size_t step)
{
    double since = course->edges[step] - FOOTING_RANGES * range_seconds(course);

    return MIN(course_step_at(course, since), step - MIN(step, FEWEST_FOOTING_STEPS));
}

/* The level from which a rise at each step, up to the range's first, is measured. Free it. */
static double *find_footings(const struct course *course)
{
    double *footings = allocate(course->before + 1, sizeof(*footings));

    for (size_t i = 0; i <= course->before; i++)
        footings[i] = course_median(course, first_footing_step(course, i), i);
    return footings;
}

/* In very long steps even the day's wave looks sudden, so no rise is measured there. */
static void forget_coarse_footings(const struct course *course, double *footings)
{
    for (size_t i = 0; i < course->before; i++)
        if (step_seconds(course, i) > FOOTING_RANGES * range_seconds(course))
            footings[i] = NAN;
}

/* The most that any step within half a range of one is above its footing. */
static double top_near(const struct course *course, const double *heights, const double *footings,
                       size_t step)
{
    double reach = range_seconds(course) / 2, top = heights[step] - footings[step];
    size_t last = MIN(course_step_at(course, course->edges[step + 1] + reach), course->before - 1);

    for (size_t i = course_step_at(course, course->edges[step] - reach); i <= last; i++)
        top = fmax(top, heights[i] - footings[i]);
    return top;
}

/* The occasions on which the heights rose by at least so much, and by no more than so much. */
static struct precedents count_rises(const struct course *course, const double *heights,
                                     const double *footings, double least, double most)
{
    struct occasions occasions = {0};

    for (size_t i = course->before; i-- > 0;)
        if (heights[i] - footings[i] >= least && top_near(course, heights, footings, i) <= most)
            add_step(&occasions, course, i);
    return count_occasions(&occasions);
}

/* Whether a rise at a step is clear of the noise before it. */
static bool is_visible(const struct course *course, size_t step, double footing, double rise)
{
    size_t known = 0, near = 0;

    for (size_t i = first_footing_step(course, step); i < step; i++) {
        known += !isnan(course->means[i]);
        near += VISIBLE_DISTANCES * fabs(course->means[i] - footing) < rise;
    }
    return 2 * near > known;
}

/* The occasions that could have been a rise of the range's size, flattened by a coarse step. */
static void find_bumps(struct occasions *bumps, const struct course *course, const double *footings)
{
    double range = range_seconds(course);
    double size = (course_mean(course, 0, range) - footings[course->before]) * range;
    double peak = peak_of_range(course) - footings[course->before];

    for (size_t i = course->before; size > 0 && i-- > 1;) {
        double until = course->edges[i + 1];
        /* A rise may straddle two steps, however long they are. */
        double since = MIN(course->edges[i - 1], until - range);
        double footing = footings[course_step_at(course, since)];
        double rise = course->means[i] - footing;

        if (course->has_peaks && !(course->peaks[i] - footing >= SCHEDULED_SHARE * peak))
            continue;
        if ((course_mean(course, since, until) - footing) * (until - since) >=
                SCHEDULED_SHARE * size &&
            is_visible(course, i, footing, rise))
            add_step(bumps, course, i);
    }
}

/* Half of the step in which a bump began, which is how far off its start may be. */
static double doubt_of(const struct course *course, const struct occasion *bump)
{
    return step_seconds(course, course_step_at(course, bump->since)) / 2;
}

/*
 * Takes the time from one bump to the range's onset for a period, and counts the bumps that began a
 * whole number of those ago; none, unless they keep to it.
 */
static struct precedents check_period(const struct course *course, const struct occasions *bumps,
                                      const struct occasion *last, double onset)
{
    double period = onset - last->since - doubt_of(course, last);
    double slack = range_seconds(course) / 2 + PUNCTUALITY * period;
    size_t due = 0, kept = 0, all = 0;
    struct precedents precedents = {0};

    if (period <= FOOTING_RANGES * range_seconds(course))
        return precedents;
    while (due < PERIODS_CHECKED && onset - (double)(due + 1) * period >= course->edges[0]) {
        due++;
        slack += doubt_of(course, last);
        each_pointer(bump, *bumps) {
            double doubt = doubt_of(course, bump);

            if (fabs(onset - (double)due * period - bump->since - doubt) <= slack + doubt) {
                kept++;
                break;
            }
        }
    }
    /* Among many bumps, some would fit any period. */
    each_pointer(bump, *bumps)
        all += bump->until > -(double)due * period;
    if (kept >= FEWEST_PRECEDENTS && kept + (due == PERIODS_CHECKED) >= due && all <= kept + 2)
        precedents = (struct precedents){kept, -last->since, period};
    return precedents;
}

/* When the range's rise began: at the first step that has half of the highest one's. */
static double onset_in_range(const struct course *course, double footing)
{
    double highest = -INFINITY;
    size_t step = course->before;

    for (size_t i = course->before; i < course->count; i++)
        highest = fmax(highest, course->means[i]);
    while (step + 1 < course->count && !(course->means[step] >= (footing + highest) / 2))
        step++;
    return course->edges[step];
}

static struct precedents find_schedule(const struct course *course, const double *footings)
{
    double onset = onset_in_range(course, footings[course->before]);
    struct occasions bumps = {0};
    struct precedents precedents = {0};

    find_bumps(&bumps, course, footings);
    if (bumps.count && bumps.items[0].until == 0)
        onset = bumps.items[0].since;
    for (size_t i = 0; i < MIN(bumps.count, PERIODS_CHECKED) && !precedents.count; i++)
        precedents = check_period(course, &bumps, &bumps.items[i], onset);
    free(bumps.items);
    return precedents;
}

/* Whether two of the range's steps have less than half of its mean rise. */
static bool is_brief(const struct course *course, double footing, double rise)
{
    size_t low = 0;

    for (size_t i = course->before; i < course->count; i++)
        low += course->means[i] - footing < rise / 2;
    return low >= 2;
}

/* Precedents must have risen as high, and as much on average: a spike is no plateau. */
static struct precedents find_unscheduled(const struct course *course, const double *footings)
{
    double footing = footings[course->before], peak = peak_of_range(course) - footing;
    double mean = mean_at(course, course->count - 1) - footing;
    struct precedents as_high =
        count_rises(course, course->peaks, footings, LEAST_ALIKE * peak, MOST_ALIKE * peak);

    if (as_high.count < FEWEST_PRECEDENTS && is_brief(course, footing, mean))
        as_high = count_rises(course, course->peaks, footings, DWARFING * peak, INFINITY);
    if (!(mean > 0))
        return as_high;

    double *means = find_running_means(course);
    struct precedents as_long = count_rises(course, means, footings, LEAST_ALIKE * mean, INFINITY);

    free(means);
    return as_long.count < as_high.count ? as_long : as_high;
}

struct precedents find_like_rises(const struct course *course)
{
    double *footings = find_footings(course);
    struct precedents precedents = find_schedule(course, footings);

    if (!precedents.count && !is_unprecedented(course)) {
        forget_coarse_footings(course, footings);
        precedents = find_unscheduled(course, footings);
    }
    free(footings);
    return precedents;
}

struct precedents find_as_high(const struct course *course, double level, double until)
{
    struct occasions occasions = {0};

    for (size_t i = course_step_at(course, until); i-- > 0;)
        if (course->peaks[i] >= level)
            add_step(&occasions, course, i);
    return count_occasions(&occasions);
}
