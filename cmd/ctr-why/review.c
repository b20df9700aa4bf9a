/* The second pass: all of a suspect's history may excuse it, or show a small change to be news. */
#include "common/base/clock.h"
#include "ctr-why/course.h"
#include "ctr-why/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/*
 * In N ranges of history, one series in N sets a record by chance. So a record stands out only if
 * its score in the first pass, times N, is this many times the number of series.
 */
#define RECORD_ODDS 8
/* No history is worth more ranges than this, since its steps grow with their age. */
#define MOST_RANGES 1500
/* A subject that does not stand out is reviewed only if it is among so many of the most suspect. */
#define MOST_MILD_REVIEWED 24
/* A count that has stood still for so many ranges is news whenever it begins. */
#define QUIET_RANGES 24
/* A climb stands out if its evidence is this much more than the logarithm of the series' number. */
#define CLIMB_EVIDENCE 7.0
/* An earlier climb is a precedent if it got this share of the way. */
#define CLIMBED_SHARE 0.85
/* For so many ranges, a level that has always climbed from 0 may only be filling. */
#define FILLING_RANGES 8

/* A part of the range is shown alone if it has so little of the time, and so much of the change. */
#define PART_LENGTH 0.75
#define PART_CHANGE 0.7

/* A subject, as each of the two recordings has it. */
struct review {
    const struct recording *recording, *past;
    const struct subject *subject, *in_past;
};

/* Whether any history could make a suspect stand out, or excuse it. */
static bool is_worth_reviewing(const struct suspect *suspect, double series)
{
    return suspect->behaviour == BEGAN || suspect->behaviour == CLIMBED || suspect->score >= 1 ||
           suspect->score_if_first >= 1 || suspect->score * MOST_RANGES >= RECORD_ODDS * series;
}

static int compare_scores(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->subject->column < b->subject->column ? -1 : 1;
}

void choose_for_review(struct subjects *chosen, const struct suspects *suspects,
                       const struct recording *recording)
{
    struct suspects best = {0}; /* one for each subject */

    each_pointer(suspect, *suspects) {
        struct suspect *last = best.count ? &best.items[best.count - 1] : NULL;

        if (!is_worth_reviewing(suspect, (double)recording->subjects.count))
            continue;
        if (last && last->subject == suspect->subject)
            last->score = MAX(last->score, suspect->score);
        else
            APPEND(&best, *suspect);
    }
    if (best.count)
        qsort(best.items, best.count, sizeof(*best.items), compare_scores);
    each_pointer(suspect, best)
        if (chosen->count < (suspect->score >= 1 ? MOST_REVIEWED : MOST_MILD_REVIEWED))
            APPEND(chosen, (struct subject *)suspect->subject);
    free(best.items);
}

/* Gives the past's steps before the range, and then the recording's in it. */
static void read_statistic(const struct review *review, size_t statistic, int side, double *values)
{
    const struct recorded_period *earlier = &review->past->periods[BASELINE];
    size_t baseline = review->recording->periods[BASELINE].steps.count;
    size_t count = earlier->steps.count + review->recording->periods[RANGE].steps.count;
    double *old = allocate(recording_steps(review->past), sizeof(*old));
    double *recent = allocate(recording_steps(review->recording), sizeof(*recent));
    enum scale scale = scale_of(review->subject, statistic);
    bool was_seen = false;

    recording_values(review->past, review->in_past, statistic, old);
    recording_values(review->recording, review->subject, statistic, recent);
    for (size_t i = 0; i < count; i++) {
        double value =
            i < earlier->steps.count ? old[i] : recent[baseline + i - earlier->steps.count];

        was_seen |= !isnan(value);
        if (isnan(value) && (scale == SCALE_RATE || (was_seen && scale == SCALE_WHOLE_LEVEL)))
            value = 0;
        if (i < earlier->steps.count && earlier->steps.items[i].is_gap)
            value = NAN;
        values[i] = side * value;
    }
    free(recent);
    free(old);
}

static void read_course(struct course *course, const struct review *review,
                        const struct suspect *suspect)
{
    const struct recorded_period *earlier = &review->past->periods[BASELINE];
    const struct recorded_period *range = &review->recording->periods[RANGE];
    size_t before = earlier->steps.count, mean = suspect->statistic, peak = suspect->statistic;

    course_open(course, before, before + range->steps.count);
    for (size_t i = before; i-- > 0;)
        course->edges[i] = course->edges[i + 1] - (double)earlier->steps.items[i].length / SECOND;
    for (size_t i = before; i < course->count; i++)
        course->edges[i + 1] =
            course->edges[i] + (double)range->steps.items[i - before].length / SECOND;

    if (review->subject->statistic_count == GAUGE_STATISTICS) {
        course->has_peaks = true;
        mean = GAUGE_MEAN;
        peak = suspect->side > 0 ? GAUGE_MAX : GAUGE_MIN;
    }
    read_statistic(review, mean, suspect->side, course->means);
    read_statistic(review, peak, suspect->side, course->peaks);
}

static void excuse_if_usual(struct suspect *suspect, struct precedents precedents)
{
    if (precedents.count < FEWEST_PRECEDENTS)
        return;
    suspect->excuse = EXCUSE_USUAL;
    suspect->precedents = precedents;
}

/* How many ranges the history is worth, where a step that is longer than a range is worth one. */
static double ranges_known(const struct course *course)
{
    double ranges = 0;

    for (size_t i = 0; i < course->before; i++)
        if (!isnan(course->means[i]))
            ranges += MIN(1, step_seconds(course, i) / range_seconds(course));
    return ranges;
}

/* A record is news if chance would seldom set one, or if just one earlier incident hid it. */
static void review_move(struct suspect *suspect, const struct course *course, double series)
{
    bool may_be_news = suspect->score * ranges_known(course) >= RECORD_ODDS * series ||
                       suspect->score_if_first >= 1;

    if (suspect->score < 1 && may_be_news && is_unprecedented(course))
        suspect->score = 1;
    if (suspect->score >= 1)
        excuse_if_usual(suspect, find_like_rises(course));
}

static bool has_always_been_quiet(const struct course *course)
{
    double since = course->edges[0];

    return -since >= QUIET_RANGES * range_seconds(course) && course_mean(course, since, 0) == 0;
}

/* Among many series some level always is, so then it takes more history to call that a leak. */
static bool is_filling(const struct course *course, const struct suspect *suspect, double series)
{
    double last = course->means[course->count - 1], range = range_seconds(course);

    return suspect->side > 0 && range - course->edges[0] < MIN(series, FILLING_RANGES) * range &&
           fabs(course->means[0]) * (double)course->count <= 2 * last;
}

static void review_climb(struct suspect *suspect, const struct course *course, double series)
{
    struct climb climb = find_climb(course);
    double strength = climb.evidence / (CLIMB_EVIDENCE + log(series));

    if (strength < 1) {
        suspect->behaviour = MOVED;
        return;
    }
    /* However sure a climb is, a sudden change is the likelier answer to the question. */
    suspect->score = 1 + log(strength) / 16;
    suspect->detail = (struct change_detail){suspect->side * climb.from, suspect->side * climb.to,
                                             climb.since, range_seconds(course)};
    if (is_filling(course, suspect, series))
        suspect->excuse = EXCUSE_FILLING;
    excuse_if_usual(
        suspect,
        find_as_high(course, climb.from + CLIMBED_SHARE * (climb.to - climb.from), climb.since));
}

static void describe_slopes(struct suspect *suspect, const struct course *slopes, double baseline)
{
    double range = range_seconds(slopes);
    /* The slope into the range's first step is half the baseline's. */
    double after_first = slopes->edges[MIN(slopes->before + 1, slopes->count - 1)];

    suspect->detail =
        (struct change_detail){suspect->side * course_mean(slopes, -baseline, 0),
                               suspect->side * course_mean(slopes, after_first, range), 0, range};
}

/*
 * Finds the run of the past's fine steps in which a change is clearest, in case it was much shorter
 * than the range. A stall of one minute in five would otherwise show as a fall of a fifth.
 */
static void describe_part(struct suspect *suspect, const struct review *review)
{
    const struct recorded_period *range = &review->past->periods[RANGE];
    double usual =
        recording_summary(review->recording, review->subject, suspect->statistic, BASELINE);
    double *all = allocate(recording_steps(review->past), sizeof(*all));
    const double *values = all + review->past->periods[BASELINE].steps.count;
    double clearest = 0, change_in_part = 0, change_in_range = 0, since = 0;
    struct change_detail part = {0};

    recording_values(review->past, review->in_past, suspect->statistic, all);
    for (size_t first = 0; first < range->steps.count; first++) {
        double change = 0, known = 0, until = since;

        for (size_t i = first; i < range->steps.count; i++) {
            double seconds = (double)range->steps.items[i].length / SECOND;

            until += seconds;
            if (isnan(values[i]))
                continue;
            change += suspect->side * (values[i] - usual) * seconds;
            known += seconds;
            if (!(change / sqrt(known) > clearest))
                continue;
            clearest = change / sqrt(known);
            change_in_part = change;
            part =
                (struct change_detail){usual, usual + suspect->side * change / known, since, until};
        }
        if (first == 0)
            change_in_range = change;
        since += (double)range->steps.items[first].length / SECOND;
    }
    if (clearest > 0 && part.until - part.since <= PART_LENGTH * since &&
        change_in_part >= PART_CHANGE * change_in_range)
        suspect->detail = part;
    free(all);
}

static void review_suspect(struct suspect *suspect, const struct review *review)
{
    const struct recorded_period *baseline = &review->recording->periods[BASELINE];
    double series = (double)review->recording->subjects.count;
    struct course course;

    read_course(&course, review, suspect);
    switch (suspect->behaviour) {
    case MOVED:
        review_move(suspect, &course, series);
        if (!ctr_statistic_is_extreme(review->subject->statistics[suspect->statistic]))
            describe_part(suspect, review);
        break;
    case BEGAN:
        if (has_always_been_quiet(&course))
            suspect->score = MAX(suspect->score, 1);
        review_move(suspect, &course, series);
        break;
    case CLIMBED:
        review_climb(suspect, &course, series);
        break;
    case BROKE_TREND:
        course_differentiate(&course);
        review_move(suspect, &course, series);
        describe_slopes(suspect, &course, (double)(baseline->until - baseline->since) / SECOND);
        break;
    }
    course_close(&course);
}

void review_suspects(struct suspects *suspects, const struct recording *recording,
                     const struct recording *past)
{
    bool has_past = past->periods[BASELINE].steps.count > 0;

    each_pointer(suspect, *suspects) {
        const struct subject *subject = suspect->subject;
        const struct subject *in_past = has_past ? recording_find(past, subject) : NULL;

        suspect->is_reviewed = in_past != NULL;
        if (in_past)
            review_suspect(suspect, &(struct review){recording, past, subject, in_past});
        else if (suspect->score >= 1 || suspect->behaviour == CLIMBED)
            review_suspect(suspect, &(struct review){recording, recording, subject, subject});
    }
}
