/* Scores each recorded statistic, and picks for each series the one that best shows its change. */
#include "ctr-why/ranking.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "ctr-why/surprise.h"
#include "snapshot/sort.h"

#include <math.h>
#include <stdlib.h>

/* A plainer statistic is shown in place of the best one if it has this share of its score. */
#define NEARLY_AS_TELLING 0.6
/* And if, over the whole range, it moved by this share of the most that any such one did. */
#define VISIBLY_MOVED 0.1

static enum scale scale_of(const struct subject *subject, size_t statistic)
{
    if (is_recorded_as_rate(subject->statistics[statistic], &subject->series))
        return SCALE_RATE;
    if (!is_gauge(&subject->series))
        return SCALE_OBSERVATION;
    return subject->series.is_value ? SCALE_REAL_LEVEL : SCALE_WHOLE_LEVEL;
}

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

/* Sets the surprise of each column, and returns the threshold for them. */
static struct surprise judge_all(const struct recording *recording, struct surprise *surprises)
{
    double *values = allocate(recording_steps(recording), sizeof(*values));
    struct scorer scorer;

    open_scorer(&scorer, recording);
    each_item(subject, recording->subjects) {
        for (size_t i = 0; i < subject->statistic_count; i++) {
            enum scale scale = scale_of(subject, i);

            recording_values(recording, subject, i, values);
            fill_absences(values, &scorer, scale);
            surprises[subject->column + i] = scorer_judge(&scorer, scale, values);
        }
    }
    struct surprise threshold = scorer_threshold(&scorer);

    scorer_close(&scorer);
    free(values);
    return threshold;
}

/*
 * How far a statistic of observations moved, as the logarithm of a ratio; 0 for any other. A tail
 * of about a tenth makes p90 leap at some steps, and yet leaves that of the whole range where it
 * was.
 */
static double movement(const struct recording *recording, const struct subject *subject,
                       size_t statistic)
{
    if (scale_of(subject, statistic) != SCALE_OBSERVATION)
        return 0;
    double before = recording_summary(recording, subject, statistic, BASELINE);
    double during = recording_summary(recording, subject, statistic, RANGE);
    double distance = fabs(log1p(during) - log1p(before));

    return isfinite(distance) ? distance : 0;
}

/* Adds one suspect for a subject's statistics from first up to end, whose scores are given. */
static void add_suspect(struct suspects *suspects, const struct recording *recording,
                        const struct subject *subject, const double *scores, size_t first,
                        size_t end)
{
    double best = 0, furthest = 0;
    size_t shown = first;

    for (size_t i = first; i < end; i++)
        best = fmax(best, scores[i]);
    if (best == 0)
        return;
    for (size_t i = first; i < end; i++)
        if (scores[i] >= NEARLY_AS_TELLING * best)
            furthest = fmax(furthest, movement(recording, subject, i));
    while (scores[shown] < NEARLY_AS_TELLING * best ||
           movement(recording, subject, shown) < VISIBLY_MOVED * furthest)
        shown++;
    APPEND(suspects, (struct suspect){subject, shown, best});
}

/* Ties are in the order of the series, so that the same history always gives the same rows. */
static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    int order = ctr_program_row_compare(&a->subject->series, &b->subject->series);

    if (order)
        return order;
    return a->subject->column + a->statistic < b->subject->column + b->statistic ? -1 : 1;
}

void rank_changes(struct suspects *suspects, const struct recording *recording)
{
    struct surprise *surprises = allocate(recording->columns, sizeof(*surprises));
    struct surprise threshold = judge_all(recording, surprises);
    double *scores = allocate(recording->columns, sizeof(*scores));

    for (size_t column = 0; column < recording->columns; column++)
        scores[column] = surprise_score(surprises[column], threshold);
    each_item(subject, recording->subjects) {
        const double *own = scores + subject->column;
        /* How often a thing happened and how long it took are two pieces of news. */
        size_t apart = ctr_has_distribution(subject->series.kind) ? 1 : 0;

        add_suspect(suspects, recording, subject, own, 0, apart);
        add_suspect(suspects, recording, subject, own, apart, subject->statistic_count);
    }
    if (suspects->count)
        qsort(suspects->items, suspects->count, sizeof(*suspects->items), compare_suspects);
    free(scores);
    free(surprises);
}
