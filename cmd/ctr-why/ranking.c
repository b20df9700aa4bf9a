/* The first pass, and the choice of the statistic that best shows each series' change. */
#include "ctr-why/ranking.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "ctr-why/course.h"
#include "ctr-why/surprise.h"
#include "snapshot/sort.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A plainer statistic is shown in place of the best one if it has this share of its score. */
#define NEARLY_AS_TELLING 0.6
/* And if, over the whole range, it moved by this share of the most that any such one did. */
#define VISIBLY_MOVED 0.1

/* A level that has this correlation with time may be climbing, which the second pass decides. */
#define CLIMBING_CORRELATION 0.7
/* One that had this much in the baseline had a trend, so its slope is judged as well. */
#define TREND_CORRELATION 0.99
/* The score of such a level, or of a count that began, if nothing else speaks for it. */
#define HINT_SCORE 0.1
/* So many events, in a count that had stood still, stand out unless other counts often begin. */
#define FIRST_FEW 2

/*
 * A series that is absent counts nothing and holds nothing, and so can be seen to begin or stop.
 * But one that began early enough to have a baseline of its own is judged by that. A quantile of
 * nothing stays unknown, and so does a value once it has been seen, as it may be a ratio of 0 / 0.
 */
static void fill_absences(double *values, const struct scorer *scorer, enum scale scale)
{
    size_t first = 0;

    if (scale == SCALE_OBSERVATION)
        return;
    while (first < scorer->steps && isnan(values[first]))
        first++;
    bool is_new = first + FEWEST_BASELINE_STEPS > scorer->baseline_steps;

    for (size_t i = 0; is_new && i < first; i++)
        values[i] = 0;
    for (size_t i = first; scale != SCALE_REAL_LEVEL && i < scorer->steps; i++)
        if (isnan(values[i]))
            values[i] = 0;
}

static void open_scorer(struct scorer *scorer, const struct recording *recording)
{
    double *seconds = allocate(recording_steps(recording), sizeof(*seconds));
    size_t count = 0;

    for (int role = 0; role < PERIOD_ROLES; role++)
        each_pointer(step, recording->periods[role].steps)
            seconds[count++] = (double)step->length / SECOND;
    scorer_open(scorer, seconds, recording->periods[BASELINE].steps.count, count);
    free(seconds);
}

/* The first pass, as it goes. A suspect's score waits for the threshold, which takes them all. */
struct survey {
    struct suspects *suspects;
    LIST(struct surprise) surprises; /* one for each suspect */
    struct scorer scorer;
    double *values;      /* of the statistic at hand, by step */
    size_t early_starts; /* how many counts began in the second half of the baseline */
};

static void add_suspect(struct survey *survey, struct suspect suspect, struct surprise surprise)
{
    if (surprise.side)
        suspect.side = surprise.side;
    if (!suspect.side)
        return;
    APPEND(survey->suspects, suspect);
    APPEND(&survey->surprises, surprise);
}

static void judge_trend(struct survey *survey, struct suspect suspect, enum scale scale)
{
    struct scorer *scorer = &survey->scorer;
    const double *values = survey->values;
    /* The climb may have begun within the baseline. */
    size_t half = scorer->steps / 2;
    double late = correlation_with_time(values + half, scorer->steps - half);
    double correlation = correlation_with_time(values, scorer->steps);

    if (fabs(correlation_with_time(values, scorer->baseline_steps)) >= TREND_CORRELATION) {
        double *slopes = allocate(scorer->steps, sizeof(*slopes));

        slopes[0] = NAN;
        for (size_t i = 1; i < scorer->steps; i++)
            slopes[i] = scorer_slope(scorer, values, i);
        suspect.behaviour = BROKE_TREND;
        add_suspect(survey, suspect, scorer_judge(scorer, scale, slopes));
        free(slopes);
    }
    if (fabs(late) > fabs(correlation))
        correlation = late;
    if (fabs(correlation) >= CLIMBING_CORRELATION) {
        suspect.behaviour = CLIMBED;
        suspect.side = correlation > 0 ? 1 : -1;
        suspect.score = HINT_SCORE * fabs(correlation);
        add_suspect(survey, suspect, (struct surprise){0});
    }
}

/* Notes in the suspect if its count had stood still until the range. */
static void judge_start(struct survey *survey, struct suspect *suspect)
{
    const struct scorer *scorer = &survey->scorer;
    size_t first = 0;

    while (first < scorer->steps && !(survey->values[first] > 0))
        first++;
    if (first < scorer->baseline_steps) {
        survey->early_starts += first >= scorer->baseline_steps / 2;
    } else if (first < scorer->steps) {
        suspect->behaviour = BEGAN;
        suspect->side = 1;
        suspect->score = HINT_SCORE;
    }
}

static void judge_statistic(struct survey *survey, const struct recording *recording,
                            const struct subject *subject, size_t statistic)
{
    struct suspect suspect = {subject, statistic};
    enum scale scale = scale_of(subject, statistic);

    recording_values(recording, subject, statistic, survey->values);
    if (statistic == 0 && (scale == SCALE_WHOLE_LEVEL || scale == SCALE_REAL_LEVEL))
        judge_trend(survey, suspect, scale);
    fill_absences(survey->values, &survey->scorer, scale);
    if (scale == SCALE_RATE)
        judge_start(survey, &suspect);
    add_suspect(survey, suspect, scorer_judge(&survey->scorer, scale, survey->values));
}

static bool has_first_few(const struct recording *recording, const struct suspect *suspect)
{
    double rate = recording_summary(recording, suspect->subject, suspect->statistic, RANGE);
    double seconds = 0;

    each_pointer(step, recording->periods[RANGE].steps)
        seconds += (double)step->length / SECOND;
    return round(rate * seconds) >= FIRST_FEW;
}

void find_suspects(struct suspects *suspects, const struct recording *recording)
{
    struct survey survey = {suspects,
                            .values = allocate(recording_steps(recording), sizeof(double))};

    open_scorer(&survey.scorer, recording);
    each_item(subject, recording->subjects)
        for (size_t i = 0; i < subject->statistic_count; i++)
            judge_statistic(&survey, recording, subject, i);

    struct surprise threshold = scorer_threshold(&survey.scorer);

    for (size_t i = 0; i < survey.surprises.count; i++) {
        struct suspect *suspect = &suspects->items[i];

        suspect->score = MAX(suspect->score, surprise_score(survey.surprises.items[i], threshold));
        suspect->score_if_first = survey.surprises.items[i].if_first / threshold.brief;
        if (suspect->behaviour == BEGAN && !survey.early_starts &&
            has_first_few(recording, suspect))
            suspect->score = MAX(suspect->score, 1);
    }
    scorer_close(&survey.scorer);
    free(survey.surprises.items);
    free(survey.values);
}

/* Ties are in the order of the series, so that the same history always gives the same rows. */
static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (!a->excuse != !b->excuse)
        return a->excuse ? 1 : -1;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    int order = ctr_program_row_compare(&a->subject->series, &b->subject->series);

    if (order)
        return order;
    return a->subject->column + a->statistic < b->subject->column + b->statistic ? -1 : 1;
}

static void sort_suspects(struct suspects *suspects)
{
    if (suspects->count)
        qsort(suspects->items, suspects->count, sizeof(*suspects->items), compare_suspects);
}

/*
 * How far a statistic of observations moved, as the logarithm of a ratio; 0 for any other. A tail
 * of about a tenth makes p90 leap at some steps, and yet leaves that of the whole range where it
 * was.
 */
static double movement(const struct recording *recording, const struct suspect *suspect)
{
    const struct subject *subject = suspect->subject;
    size_t statistic = suspect->statistic;

    if (scale_of(subject, statistic) != SCALE_OBSERVATION)
        return 0;
    double before = recording_summary(recording, subject, statistic, BASELINE);
    double during = recording_summary(recording, subject, statistic, RANGE);
    double distance = fabs(log1p(during) - log1p(before));

    return isfinite(distance) ? distance : 0;
}

/* What stands out comes first, then what would but for its excuse, and then the rest. */
static int standing(const struct suspect *suspect)
{
    if (suspect->score < 1)
        return 0;
    return suspect->excuse ? 1 : 2;
}

static bool is_nearly_as_telling(const struct suspect *suspect, const struct suspect *best)
{
    if (suspect->excuse != best->excuse || (suspect->behaviour != MOVED && suspect->score < 1))
        return suspect == best;
    return suspect->score >= NEARLY_AS_TELLING * best->score;
}

/* The one to show, of some suspects that are the same news. The plainest come first. */
static struct suspect choose_one(const struct recording *recording, const struct suspect *first,
                                 const struct suspect *end)
{
    const struct suspect *best = first, *shown = first;
    double furthest = 0;

    for (const struct suspect *each = first; each < end; each++)
        if (standing(each) > standing(best) ||
            (standing(each) == standing(best) && each->score > best->score))
            best = each;
    for (const struct suspect *each = first; each < end; each++)
        if (is_nearly_as_telling(each, best))
            furthest = fmax(furthest, movement(recording, each));
    while (!is_nearly_as_telling(shown, best) ||
           movement(recording, shown) < VISIBLY_MOVED * furthest)
        shown++;

    struct suspect chosen = *shown;

    chosen.score = best->score;
    return chosen;
}

/* How often a thing happened and how long it took are two pieces of news. */
static bool is_same_news(const struct suspect *a, const struct suspect *b)
{
    if (a->subject != b->subject)
        return false;
    return !ctr_has_distribution(a->subject->series.kind) || !a->statistic == !b->statistic;
}

void rank_suspects(struct suspects *suspects, const struct recording *recording)
{
    struct suspect *items = suspects->items;
    size_t kept = 0;

    for (size_t first = 0, end = 0; first < suspects->count; first = end) {
        while (end < suspects->count && is_same_news(&items[first], &items[end]))
            end++;
        items[kept++] = choose_one(recording, items + first, items + end);
    }
    suspects->count = kept;
    sort_suspects(suspects);
}
