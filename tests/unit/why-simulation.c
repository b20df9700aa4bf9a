/*
 * The simulated machine. Rates run from one event in 100 seconds to 100,000 a second. Noise is
 * log-normal, and may drift or follow a load that all series share. Bursts have Pareto heights and
 * exponential lengths, and some series have them so seldom that a baseline shows none.
 */
#include "why-simulation.h"

#include "unit.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "format/buckets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP_SECONDS 60.0
#define BASELINE_STEPS 30
#define RANGE_STEPS 5
/* One that lasted for most of the range would be a change, by any measure. */
#define LONGEST_BURST 120.0
/* A timer's spans are drawn from this many sizes, every second bucket from its least. */
#define SPAN_SIZES 96

enum habit {
    FLOW,      /* a counter of events at random */
    BATCH,     /* one that is idle but for its bursts */
    PERIODIC,  /* one that rises by much the same every so often */
    IDLE,      /* one that never does */
    TIMER,     /* a flow of spans, which are slower during a burst */
    LEVEL,     /* a gauge, with noise and bursts */
    WANDERING, /* one that takes a random walk */
    SAWTOOTH,  /* one that climbs and is reset, perhaps not for hours */
    CONSTANT,
};

/* How many series in 20 have each habit. */
static const enum habit habits[20] = {
    FLOW,     FLOW, FLOW,  FLOW,  FLOW,  FLOW,  FLOW,      FLOW,     BATCH,    BATCH,
    PERIODIC, IDLE, TIMER, TIMER, LEVEL, LEVEL, WANDERING, SAWTOOTH, CONSTANT, FLOW,
};

struct simulated_series {
    enum habit habit;
    double size;         /* events a second, or a gauge's level */
    double noise;        /* the standard deviation of the size's logarithm */
    double memory;       /* the correlation of one step's noise with the next's */
    double follows_load; /* 0 to 1 */
    double period, phase;
    double burst_gap, burst_length, burst_height; /* the means in seconds, and the least factor */
    double span_shares[SPAN_SIZES], tail_share;   /* the tail is what a planted change slows */
    unsigned first_bucket;

    double wobble;                 /* the noise now, in standard deviations */
    double burst_start, burst_end; /* of the current burst, or the next */
    double height;                 /* its factor */
    char name[32];
};

static uint64_t random_state;

static double uniform(double least, double most)
{
    return least + (most - least) * ((double)(next_random(&random_state) >> 11) + 0.5) / 0x1p53;
}

static double log_uniform(double least, double most)
{
    return exp(uniform(log(least), log(most)));
}

static bool one_in(double count)
{
    return uniform(0, count) < 1;
}

static double exponential(double mean)
{
    return -mean * log(uniform(0, 1));
}

static double normal(void)
{
    double radius = sqrt(exponential(2));

    return radius * cos(uniform(0, 2 * M_PI));
}

static int64_t poisson(double mean)
{
    if (mean > 20)
        return llround(fmax(0, mean + sqrt(mean) * normal()));
    if (mean < 1e-5)
        return 0;
    double chance = exp(-mean), rest = uniform(0, 1) - chance;
    int64_t count = 0;

    while (rest > 0 && chance > 0) {
        count++;
        chance *= mean / (double)count;
        rest -= chance;
    }
    return count;
}

static double next_wobble(double wobble, double memory)
{
    return memory * wobble + sqrt(1 - memory * memory) * normal();
}

static void plan_burst(struct simulated_series *series)
{
    series->burst_start = series->burst_end + exponential(series->burst_gap);
    series->burst_end =
        series->burst_start + fmin(LONGEST_BURST, exponential(series->burst_length));
    series->height = series->burst_height * pow(uniform(0, 1), -1 / 1.5);
}

/* What bursts did to a series in one step. */
struct bursts {
    double share;  /* of the step's time */
    double excess; /* their mean factor over the whole step */
    double peak, at_end;
};

static struct bursts take_bursts(struct simulated_series *series, double start)
{
    struct bursts bursts = {0};
    double end = start + STEP_SECONDS;

    while (series->burst_start < end) {
        double seconds = fmin(end, series->burst_end) - fmax(start, series->burst_start);

        bursts.share += seconds / STEP_SECONDS;
        bursts.excess += series->height * seconds / STEP_SECONDS;
        bursts.peak = fmax(bursts.peak, series->height);
        if (series->burst_end > end) {
            bursts.at_end = series->height;
            break;
        }
        plan_burst(series);
    }
    return bursts;
}

/* Log-normal spans, around the 32nd size. Sizes are an eighth of a doubling apart. */
static void shape_spans(struct simulated_series *series)
{
    double width = uniform(0.2, 0.8) * 8 / M_LN2, total = 0;

    series->first_bucket = ctr_bucket_of((int64_t)log_uniform(1e3, 1e7));
    for (int i = 0; i < SPAN_SIZES; i++) {
        series->span_shares[i] = exp(-pow((i - 32) / width, 2) / 2);
        total += series->span_shares[i];
    }
    for (int i = 0; i < SPAN_SIZES; i++)
        series->span_shares[i] /= total;
}

/* Half of all series have bursts, from one a minute to one in two hours. */
static struct simulated_series new_series(enum habit habit, bool calm)
{
    struct simulated_series series = {.habit = habit, .burst_start = INFINITY};

    series.size = log_uniform(0.01, habit == TIMER ? 1e3 : 1e5);
    series.noise = log_uniform(0.01, 0.7);
    series.memory = one_in(2) ? uniform(0.5, 0.98) : 0;
    series.follows_load = one_in(3) ? uniform(0, 1) : 0;
    series.period = log_uniform(habit == SAWTOOTH ? 100 : 1, habit == SAWTOOTH ? 1e5 : 900);
    /* A reset after hours of climbing is news, so none comes for the first time in the range. */
    series.phase = series.period < 900 ? uniform(0, series.period) : 0;
    if (habit == SAWTOOTH && series.period > 900)
        series.period = fmax(series.period, 3600);
    /* So is a gauge that stands still for half an hour and then moves, as a tiny one would. */
    if (habit == WANDERING || habit == SAWTOOTH)
        series.size = log_uniform(1e3, 1e9);
    series.wobble = normal();
    if (habit == TIMER)
        shape_spans(&series);
    if (calm || !(habit == BATCH || one_in(2)))
        return series;
    series.burst_gap = log_uniform(60, 7200);
    series.burst_length = log_uniform(1, 30);
    series.burst_height = log_uniform(3, 30);
    plan_burst(&series);
    return series;
}

/*
 * A change is planted where it could be seen at all: in a series of 1 to 1,000 events a second (10
 * or more for a timer), with noise up to 20%, and bursts no more often than every ten minutes.
 */
static struct simulated_series new_target(enum planted_change change, bool calm)
{
    struct simulated_series series;

    do
        series = new_series(change == GROWN_TAIL ? TIMER : FLOW, calm);
    while (series.size < (change == GROWN_TAIL ? 10 : 1) || series.size > 1000 ||
           series.noise > 0.2 || (series.burst_gap > 0 && series.burst_gap < 600));
    return series;
}

/* A burst makes spans four times as slow, and a grown tail eight times. */
static void draw_spans(const struct simulated_series *series, double count, double burst_share,
                       struct ctr_reading *reading, struct ctr_pool *pool)
{
    struct ctr_bucket buckets[SPAN_SIZES];
    struct ctr_distribution spans = {buckets};
    double shares[SPAN_SIZES + 24] = {0}, slower = 1;

    for (int i = 0; i < SPAN_SIZES; i++) {
        double tail = fmax(
            0, fmin(series->span_shares[i], series->tail_share - slower + series->span_shares[i]));

        shares[i] += (series->span_shares[i] - tail) * (1 - burst_share);
        shares[i + 16] += (series->span_shares[i] - tail) * burst_share;
        shares[i + 24] += tail;
        slower -= series->span_shares[i];
    }
    /* Spans are slower when the series is busier. */
    long shift = lround(series->wobble * series->noise * 8);

    for (int i = 0; i < SPAN_SIZES; i++) {
        struct ctr_bucket bucket = {series->first_bucket + 2 * i + shift,
                                    poisson(count * shares[i])};

        if (!bucket.count)
            continue;
        if (!spans.bucket_count)
            spans.min = ctr_bucket_min(bucket.index);
        spans.max = ctr_bucket_min(bucket.index);
        spans.sum += (ctr_value)spans.max * bucket.count;
        buckets[spans.bucket_count++] = bucket;
    }
    reading->value = ctr_distribution_count(&spans);
    reading->distribution = must(ctr_distribution_copy(pool, &spans));
}

static void set_level(struct ctr_reading *reading, struct ctr_pool *pool, double value, double low,
                      double high)
{
    struct ctr_level level = {llround(fmax(0, fmin(low, value))), llround(fmax(high, value)), true};

    reading->value = llround(value);
    reading->level = must(ctr_pool_copy(pool, &level, sizeof(level)));
}

static struct ctr_reading take_step(struct simulated_series *series, double start, double load,
                                    struct ctr_pool *pool)
{
    struct ctr_reading reading = {0};
    struct bursts bursts = take_bursts(series, start);
    double before = series->wobble;
    double cycles = (start + series->phase) / series->period;
    double cycles_after = cycles + STEP_SECONDS / series->period;
    bool wrapped = floor(cycles_after) > floor(cycles);

    if (series->habit == WANDERING)
        series->wobble += normal() / 4;
    else
        series->wobble = next_wobble(before, series->memory);

    double size = series->size * exp(series->noise * series->wobble + series->follows_load * load);
    double climbed = series->size * (cycles_after - floor(cycles_after));

    switch (series->habit) {
    case FLOW:
        reading.value = poisson(size * STEP_SECONDS * (1 + bursts.excess));
        break;
    case BATCH:
        reading.value = poisson(size * STEP_SECONDS * bursts.excess);
        break;
    case PERIODIC:
        reading.value = llround((floor(cycles_after) - floor(cycles)) * ceil(size));
        break;
    case TIMER:
        draw_spans(series, size * STEP_SECONDS, bursts.share, &reading, pool);
        break;
    case LEVEL:
        set_level(&reading, pool, (double)poisson(size * (1 + bursts.at_end)),
                  size - sqrt(size) * uniform(1, 3),
                  (double)poisson(size * (1 + bursts.peak) + 2 * sqrt(size)));
        break;
    case WANDERING:
        set_level(&reading, pool, size, size, size);
        break;
    case SAWTOOTH:
        set_level(&reading, pool, climbed, wrapped ? 0 : climbed, wrapped ? series->size : 0);
        break;
    case CONSTANT:
        set_level(&reading, pool, series->size, series->size, series->size);
        break;
    case IDLE:
        break;
    }
    return reading;
}

static enum ctr_kind kind_of(enum habit habit)
{
    if (habit == TIMER)
        return CTR_KIND_TIMER;
    return habit < TIMER ? CTR_KIND_COUNTER : CTR_KIND_GAUGE;
}

/*
 * The slowest 3% of the timer's spans grow, so its count and all up to its p97 stay as they were.
 */
static void plant(struct simulated_series *all)
{
    all[TRIPLED_RATE].size *= 3;
    all[STOPPED_COUNTER].size = 0;
    all[GROWN_TAIL].tail_share = 0.03;
}

void simulate(struct recording *recording, struct simulation simulation)
{
    static const char *const no_labels[] = {NULL};
    static const struct ctr_origin origin = {.program = "simulated"};
    struct simulated_series *all = allocate(simulation.series, sizeof(*all));
    struct ctr_series *rows = allocate(simulation.series, sizeof(*rows));

    random_state = simulation.seed;
    for (size_t i = 0; i < simulation.series; i++) {
        if (i < PLANTED_CHANGES)
            all[i] = new_target(i, simulation.calm);
        else
            all[i] = new_series(habits[i % LENGTH(habits)], simulation.calm);
        snprintf(all[i].name, sizeof(all[i].name), SIMULATED_NAME, i);
        rows[i] = (struct ctr_series){.origin = &origin, .name = all[i].name, .labels = no_labels};
        rows[i].kind = kind_of(all[i].habit);
    }
    double load = normal();

    for (int step = 0; step < BASELINE_STEPS + RANGE_STEPS; step++) {
        struct answer answer = {
            .increase = {.series = rows, .series_count = simulation.series, .window = MINUTE},
        };

        if (step == BASELINE_STEPS && simulation.planted)
            plant(all);
        load = next_wobble(load, 0.9);
        for (size_t i = 0; i < simulation.series; i++)
            rows[i].reading =
                take_step(&all[i], step * STEP_SECONDS, 0.1 * load, &answer.increase.pool);
        recording_add(recording, step < BASELINE_STEPS ? BASELINE : RANGE, &answer);
        ctr_pool_release(&answer.increase.pool);
    }
    free(rows);
    free(all);
}
