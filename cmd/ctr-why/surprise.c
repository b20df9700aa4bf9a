/*
 * The method. Real series are not normal, nor independent from step to step, and among thousands
 * of them some always look odd. So a ratio of means puts the noisiest first, and a textbook test
 * finds changes everywhere. Instead:
 *
 * 1. Each statistic is compared only with its own baseline, as a distance from its median in units
 *    of its spread. Bursts do not inflate the spread, and it has a floor, so that a trifling change
 *    in a very steady series is no news. A series that drifts is expected to stay about where the
 *    baseline left it, and only the distance beyond that counts.
 *
 * 2. A step's surprise is -log of the chance of going so far, by a kernel estimate from the
 *    baseline's steps. Every burst in the baseline thus makes others of about its size
 *    unsurprising. The kernel has long tails, so surprise grows only as the logarithm of the
 *    distance, and several odd steps count for more than a single wild one.
 *
 * 3. Steps add up in two ways. Brief evidence is the best sum over any run of them. Lasting
 *    evidence needs a run for most of the range, whose steps count as no odder than the least odd.
 *    A burst adds nothing to that, and neither do the baseline's far higher bursts explain it away.
 *
 * 4. Each has a threshold that rises with the logarithm of how many statistics were judged, as in
 *    Bonferroni's correction. That is not enough where series have rare bursts, which their own
 *    baselines do not show. So the whole search is rehearsed on each stretch of the baseline, and
 *    the threshold is kept well above the winner of the median rehearsal. Where some series spikes
 *    every few minutes a spike is then no news, though a lasting change still is; and one earlier
 *    incident does not hide this one.
 *
 * The constants were fitted to tests/unit/why-simulation.c, on other seeds than the tests use.
 */
#include "ctr-why/surprise.h"

#include "common/base/memory.h"
#include "ctr-why/course.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

/* The least spread, as a share of the usual value. */
#define LEAST_RELATIVE_SPREAD 0.06
/* That of a count, as a share of a Poisson process's. */
#define LEAST_COUNT_SPREAD 0.5
/* That of a gauge, in its units. A move by one is news only if the gauge had stood still. */
#define LEAST_WHOLE_SPREAD 0.7
#define LEAST_STILL_SPREAD 0.15
/* That of a gauge with decimals, as a share of the furthest that it went from 0. */
#define LEAST_REAL_SPREAD 0.01

/* In finding the spread, a step counts as no more than this many spreads away. */
#define OUTLIER_SPREADS 2.5
/* A series whose steps have this correlation is expected to stay where it was. */
#define DRIFTING_CORRELATION 0.5
/* But no further out than this, or a change that began just before the range would be missed. */
#define MOST_DRIFT 4.0
/* A burst's kernel is as wide as this share of its height. */
#define BURST_LEEWAY 0.25

/* A step within this many spreads is ordinary, and ends a lasting change. */
#define ORDINARY_SPREADS 2.0
/* About the surprise of an ordinary step. It is taken off that of each. */
#define ORDINARY_SURPRISE 1.5
/* The least share of the range's steps for which a lasting change holds. */
#define LASTING_SHARE 0.7

/* A threshold is the greater of BASE + GROWTH * log(judged), and MARGIN * the median rehearsal. */
#define LASTING_BASE 5.0
#define LASTING_GROWTH 0.45
#define LASTING_MARGIN 1.5
#define BRIEF_BASE 4.0
#define BRIEF_GROWTH 0.35
#define BRIEF_MARGIN 3.0
/* The median of fewer could be an earlier incident. */
#define FEWEST_REHEARSALS 3

void scorer_open(struct scorer *scorer, const double *seconds, size_t baseline_steps, size_t steps)
{
    assert(baseline_steps >= FEWEST_BASELINE_STEPS && steps > baseline_steps);
    *scorer = (struct scorer){
        .baseline_steps = baseline_steps,
        .steps = steps,
        .weights = allocate(steps, sizeof(double)),
        .deviations = allocate(steps, sizeof(double)),
        .scratch = allocate(steps, sizeof(double)),
    };
    for (size_t i = 0; i < baseline_steps; i++)
        scorer->scratch[i] = seconds[i];
    scorer->step_seconds = median_of(scorer->scratch, baseline_steps);

    double whole_steps = 0;

    for (size_t i = 0; i < steps; i++) {
        double share = fmin(1, seconds[i] / scorer->step_seconds);

        /* The noise of an average goes as the root of its length. */
        scorer->weights[i] = sqrt(share);
        if (i >= baseline_steps)
            whole_steps += share;
    }
    scorer->steps_per_range = MAX(1, lround(whole_steps));
    scorer->rehearsal_count =
        MIN(MOST_REHEARSALS, scorer->baseline_steps / scorer->steps_per_range);
    if (scorer->rehearsal_count < FEWEST_REHEARSALS)
        scorer->rehearsal_count = 0;
}

void scorer_close(struct scorer *scorer)
{
    free(scorer->weights);
    free(scorer->deviations);
    free(scorer->scratch);
}

/*
 * Puts a count on a scale where noise has the same size at any level, and the least spread is 1:
 * its root while it is small, and its logarithm once it is large. This is Anscombe's transform for
 * a negative binomial.
 */
static double stabilise(double count)
{
    const double knee = LEAST_RELATIVE_SPREAD / LEAST_COUNT_SPREAD;
    double root = knee * sqrt(fmax(count, 0) + 0.375);

    return 2 / LEAST_RELATIVE_SPREAD * log(root + sqrt(root * root + 1));
}

static bool is_constant(const double *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

static double rescale(const struct scorer *scorer, enum scale scale, double value)
{
    if (!isfinite(value))
        return NAN;
    if (scale == SCALE_RATE)
        return stabilise(value * scorer->step_seconds);
    if (scale == SCALE_OBSERVATION)
        return stabilise(value);
    return value;
}

static double least_spread(const struct scorer *scorer, enum scale scale, double median)
{
    if (scale == SCALE_RATE || scale == SCALE_OBSERVATION)
        return 1;
    double least = LEAST_RELATIVE_SPREAD * fabs(median);

    if (scale == SCALE_WHOLE_LEVEL && is_constant(scorer->deviations, scorer->baseline_steps))
        return fmax(least, LEAST_STILL_SPREAD);
    if (scale == SCALE_WHOLE_LEVEL)
        return fmax(least, LEAST_WHOLE_SPREAD);
    for (size_t i = 0; i < scorer->steps; i++)
        least = fmax(least, LEAST_REAL_SPREAD * fabs(scorer->deviations[i]));
    return least;
}

/* Copies the baseline's steps that have a number to the scratch array, and returns how many. */
static size_t gather_baseline(struct scorer *scorer)
{
    size_t count = 0;

    for (size_t i = 0; i < scorer->baseline_steps; i++)
        if (!isnan(scorer->deviations[i]))
            scorer->scratch[count++] = scorer->deviations[i];
    return count;
}

/*
 * Returns the baseline's standard deviation, with outliers drawn in. Also sets the correlation of
 * each step with the next, by von Neumann's ratio.
 */
static double find_spread(struct scorer *scorer, double least)
{
    const double normal_ratio = 1.4826; /* of the standard deviation to the median one */
    size_t count = gather_baseline(scorer);

    for (size_t i = 0; i < count; i++)
        scorer->scratch[i] = fabs(scorer->scratch[i]);
    double limit = OUTLIER_SPREADS * fmax(least, normal_ratio * median_of(scorer->scratch, count));
    double squares = 0, squared_moves = 0, previous = 0;

    gather_baseline(scorer);
    for (size_t i = 0; i < count; i++) {
        double deviation = MAX(-limit, MIN(limit, scorer->scratch[i]));

        squares += deviation * deviation;
        if (i > 0)
            squared_moves += (deviation - previous) * (deviation - previous);
        previous = deviation;
    }
    scorer->correlation = squares > 0 ? fmax(0, 1 - squared_moves / (2 * squares)) : 0;
    return fmax(least, sqrt(squares / (double)(count - 1)));
}

/*
 * Sets each step's deviation: its distance from the baseline's median, in spreads. Returns false
 * if too few of its steps have a number.
 */
static bool find_deviations(struct scorer *scorer, enum scale scale, const double *values)
{
    double *deviations = scorer->deviations;

    for (size_t i = 0; i < scorer->steps; i++)
        deviations[i] = rescale(scorer, scale, values[i]);
    size_t count = gather_baseline(scorer);

    if (count < FEWEST_BASELINE_STEPS)
        return false;
    double median = median_of(scorer->scratch, count);
    double least = least_spread(scorer, scale, median);

    for (size_t i = 0; i < scorer->steps; i++) {
        deviations[i] -= median;
        /* A whole gauge is read at a moment, so it is no noisier in a short step. */
        if (scale != SCALE_WHOLE_LEVEL)
            deviations[i] *= scorer->weights[i];
    }
    double spread = find_spread(scorer, least);

    for (size_t i = 0; i < scorer->steps; i++)
        deviations[i] /= spread;
    return true;
}

/* The chance that Student's t with two degrees of freedom exceeds t. */
static double tail_beyond(double t)
{
    double root = sqrt(2 + t * t);
    double smaller_tail = 1 / (root * (root + fabs(t)));

    return t > 0 ? smaller_tail : 1 - smaller_tail;
}

/* A stretch that is being searched for a move to one side. */
struct search {
    const struct scorer *scorer;
    size_t first, end;               /* its steps; end is the one after */
    int side;                        /* 1 for up, and -1 for down */
    double drift;                    /* how far that way the series was expected to be */
    size_t unseen_first, unseen_end; /* the steps of the baseline that it is not compared with */
};

/* How far a step lies to the search's side; 0 if it has no number. */
static double distance_at(const struct search *search, size_t step)
{
    double distance = search->side * search->scorer->deviations[step] - search->drift;

    return isnan(distance) ? 0 : distance;
}

/* The surprise of a step that lies between two distances, given the baseline's other stretches. */
static double surprise_between(const struct search *search, double near, double far)
{
    const struct scorer *scorer = search->scorer;
    double chances = 0, count = 0;

    for (size_t i = 0; i < scorer->baseline_steps; i++) {
        double usual = search->side * scorer->deviations[i];

        if (isnan(usual) || (i >= search->unseen_first && i < search->unseen_end))
            continue;
        double apart = MAX(near - usual, usual - far), width = MAX(1, BURST_LEEWAY * usual);

        chances += tail_beyond(apart / width);
        count++;
    }
    return count > 0 ? -log(chances / count) - ORDINARY_SURPRISE : 0;
}

/* The most that any run of steps adds up to. */
static double brief_evidence(const struct search *search)
{
    double run = 0, best = 0;

    for (size_t i = search->first; i < search->end; i++) {
        double distance = distance_at(search, i);

        if (distance > ORDINARY_SPREADS)
            run += surprise_between(search, distance, INFINITY);
        else
            run -= ORDINARY_SURPRISE / 2;
        run = MAX(run, 0);
        best = MAX(best, run);
    }
    return best;
}

/* The same for a long run, each of whose steps counts only as lying somewhere among them all. */
static double lasting_evidence(const struct search *search)
{
    double shortest = LASTING_SHARE * (double)search->scorer->steps_per_range, best = 0;

    for (size_t start = search->first; start < search->end; start++) {
        double near = INFINITY, far = 0;

        for (size_t i = start; i < search->end && distance_at(search, i) > ORDINARY_SPREADS; i++) {
            double length = (double)(i + 1 - start);

            near = MIN(near, distance_at(search, i));
            far = MAX(far, distance_at(search, i));
            if (length >= shortest)
                best = fmax(best, length * surprise_between(search, near, far));
        }
    }
    return best;
}

static struct search search_of(const struct scorer *scorer, size_t first, size_t end, int side)
{
    double latest = first > 0 ? scorer->deviations[first - 1] : NAN;
    double kept = MIN(1, scorer->correlation / DRIFTING_CORRELATION);
    struct search search = {scorer, first, end, side, .unseen_first = first, .unseen_end = end};

    if (side * latest > 0)
        search.drift = kept * MIN(side * latest, MOST_DRIFT);
    return search;
}

/* Raises a surprise to that of some steps, where theirs is the greater. */
static void weigh(const struct scorer *scorer, size_t first, size_t end, struct surprise *surprise)
{
    for (int side = -1; side <= 1; side += 2) {
        struct search search = search_of(scorer, first, end, side);
        double brief = brief_evidence(&search), lasting = lasting_evidence(&search);

        if (MAX(brief, lasting) > MAX(surprise->brief, surprise->lasting))
            surprise->side = side;
        surprise->brief = MAX(surprise->brief, brief);
        surprise->lasting = MAX(surprise->lasting, lasting);
    }
}

/* The range's brief evidence, as if the baseline lacked half a range around its furthest step. */
static double evidence_if_first(const struct scorer *scorer, int side)
{
    struct search search = search_of(scorer, scorer->baseline_steps, scorer->steps, side);
    size_t reach = scorer->steps_per_range / 2;
    double furthest = 0;

    for (size_t i = 0; i < scorer->baseline_steps; i++) {
        if (side * scorer->deviations[i] > furthest) {
            furthest = side * scorer->deviations[i];
            search.unseen_first = i - MIN(i, reach);
            search.unseen_end = i + reach + 1;
        }
    }
    return brief_evidence(&search);
}

struct surprise scorer_judge(struct scorer *scorer, enum scale scale, const double *values)
{
    struct surprise surprise = {0};
    size_t length = scorer->steps_per_range;

    /* What never moves raises no false alarm, so it should not raise the threshold either. */
    if (is_constant(values, scorer->steps) || !find_deviations(scorer, scale, values))
        return surprise;
    scorer->judged++;
    for (size_t i = 0; i < scorer->rehearsal_count; i++)
        weigh(scorer, i * length, (i + 1) * length, &scorer->rehearsals[i]);
    weigh(scorer, scorer->baseline_steps, scorer->steps, &surprise);
    if (surprise.side)
        surprise.if_first = evidence_if_first(scorer, surprise.side);
    return surprise;
}

double scorer_slope(const struct scorer *scorer, const double *values, size_t step)
{
    double earlier = scorer->weights[step - 1], later = scorer->weights[step];

    return (values[step] - values[step - 1]) / ((earlier * earlier + later * later) / 2);
}

struct surprise scorer_threshold(const struct scorer *scorer)
{
    double searched = log((double)MAX(1, scorer->judged));
    double lasting[MOST_REHEARSALS] = {0}, brief[MOST_REHEARSALS] = {0};
    size_t count = MAX(1, scorer->rehearsal_count);

    for (size_t i = 0; i < scorer->rehearsal_count; i++) {
        lasting[i] = scorer->rehearsals[i].lasting;
        brief[i] = scorer->rehearsals[i].brief;
    }
    return (struct surprise){
        fmax(LASTING_BASE + LASTING_GROWTH * searched, LASTING_MARGIN * median_of(lasting, count)),
        fmax(BRIEF_BASE + BRIEF_GROWTH * searched, BRIEF_MARGIN * median_of(brief, count)),
    };
}

double surprise_score(struct surprise surprise, struct surprise threshold)
{
    return fmax(surprise.lasting / threshold.lasting, surprise.brief / threshold.brief);
}
