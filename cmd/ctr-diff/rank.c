/* Gives each side of a row the band that chance allows it, and ranks by the gap between the two. */
#include "ctr-diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A band reaches so many standard deviations to either side. */
#define DEVIATIONS 2

#define MILLION 1e6

struct noise_band {
    double low, high;
};

struct ranked_change {
    struct change change;
    bool is_of_host; /* the machine's series move with any deploy, and with each passing command */
    double sure_size, size;
    size_t place;
};

/* Events that come at random: the square root of their count has a deviation of a half. */
static struct noise_band band_of_count(double count)
{
    double root = sqrt(fmax(count, 0)), reach = DEVIATIONS / 2.0;

    return (struct noise_band){pow(fmax(root - reach, 0), 2), pow(root + reach, 2)};
}

/* How many observations fall below the true quantile varies as the heads among tossed coins do. */
static struct noise_band band_of_quantile(const struct ctr_reading *reading, uint32_t rank)
{
    double share = rank / MILLION, count = (double)reading->value;
    double reach = DEVIATIONS * sqrt(share * (1 - share) / count);
    struct noise_band band = {0, INFINITY};

    /* The least or the greatest of a few says little of how far the rest might lie. */
    if (count < DEVIATIONS * DEVIATIONS * 2)
        return band;
    band.low = (double)ctr_distribution_quantile(reading->distribution,
                                                 (uint32_t)(fmax(share - reach, 0) * MILLION));
    band.high = (double)ctr_distribution_quantile(reading->distribution,
                                                  (uint32_t)(fmin(share + reach, 1) * MILLION));
    return band;
}

/* A gauge that swings widely has a mean that could as well have been somewhat different. */
static struct noise_band band_of_gauge(const struct change *change, const struct side_values *side)
{
    const struct ctr_level *level = side->series->reading.level;
    double value = (double)side->value;
    double scale = change->is_decimal && !side->series->is_value ? CTR_BILLION : 1;

    if (!level || !level->has_extremes)
        return (struct noise_band){value, value};
    return (struct noise_band){(value + scale * (double)level->min) / 2,
                               (value + scale * (double)level->max) / 2};
}

static struct noise_band band_of(const struct change *change, const struct side_values *side)
{
    double value = (double)side->value;

    if (ctr_statistic_accumulates(change->statistic, change->series->kind))
        return band_of_count(value);
    if (!side->run_count)
        return (struct noise_band){-INFINITY, INFINITY};
    if (change->statistic.type == CTR_STAT_QUANTILE)
        return band_of_quantile(&side->series->reading, change->statistic.rank);
    return band_of_gauge(change, side);
}

/* From 0 to 1, the same for a doubling as for a halving. */
static double distance(double low, double high)
{
    return low < high ? (high - low) / (fabs(high) + fabs(low)) : 0;
}

static int surest_first(const void *left, const void *right)
{
    const struct ranked_change *a = left, *b = right;

    if (a->is_of_host != b->is_of_host)
        return a->is_of_host ? 1 : -1;
    if (a->sure_size != b->sure_size)
        return a->sure_size > b->sure_size ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

void rank_changes(struct change *changes, size_t count)
{
    struct ranked_change *ranked = allocate(count, sizeof(*ranked));

    for (size_t i = 0; i < count; i++) {
        const struct change *change = &changes[i];
        struct noise_band before = band_of(change, &change->before);
        struct noise_band after = band_of(change, &change->after);
        double from = (double)change->before.value, to = (double)change->after.value;

        ranked[i] = (struct ranked_change){
            .change = *change,
            .is_of_host = !strcmp(change->series->origin->program, "host"),
            .sure_size = fmax(distance(before.high, after.low), distance(after.high, before.low)),
            .size = distance(fmin(from, to), fmax(from, to)),
            .place = i,
        };
    }
    qsort(ranked, count, sizeof(*ranked), surest_first);
    for (size_t i = 0; i < count; i++)
        changes[i] = ranked[i].change;
    free(ranked);
}
