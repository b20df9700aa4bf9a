/*
 * A wide bucket has PLACES evenly spaced places. Observation n takes the one whose number is n with
 * its bits reversed (van der Corput's sequence): the middle, a quarter, three quarters, and so on.
 */
#include "common/format/input/spread.h"

#include <assert.h>

#define PLACE_BITS 12
#define PLACES (1U << PLACE_BITS)

/* How many of the observations from 1 to count take a place before end, which is above 0. */
static int64_t count_before(int64_t count, unsigned end)
{
    uint64_t left = (uint64_t)count + 1, before = 0;

    if (end == PLACES)
        return count;
    /* Of the numbers from 0 that are left, the even ones go to the lower half of the places. */
    for (int bit = PLACE_BITS - 1; bit >= 0; bit--) {
        uint64_t is_in_upper_half = end >> bit & 1;

        before += is_in_upper_half * ((left + 1) / 2);
        left = (left + 1 - is_in_upper_half) / 2;
    }
    return (int64_t)before - 1;
}

static void add_to_bucket(struct spread *spread, unsigned index, int64_t count)
{
    size_t *used = &spread->distribution.bucket_count;

    if (!*used || spread->buckets[*used - 1].index != index)
        spread->buckets[(*used)++] = (struct ctr_bucket){index};
    spread->buckets[*used - 1].count += count;
}

void spread_add(struct spread *spread, int64_t least, int64_t most, int64_t count)
{
    struct ctr_distribution *distribution = &spread->distribution;
    uint64_t width = (uint64_t)(most - least) + 1;
    double places_per_unit = PLACES / (double)width;
    int64_t placed = 0;

    assert(least >= 0 && least <= most);
    distribution->buckets = spread->buckets;
    for (unsigned place = 0, end; placed < count; place = end) {
        uint64_t halves = 2 * place + 1;
        int64_t value = least + (int64_t)(width / (2 * PLACES) * halves +
                                          width % (2 * PLACES) * halves / (2 * PLACES));
        unsigned bucket = ctr_bucket_of(value);
        int64_t top = ctr_bucket_max(bucket) < most ? ctr_bucket_max(bucket) : most;

        end = (unsigned)(((double)(top - least) + 1) * places_per_unit + 0.5);
        if (end <= place)
            end = place + 1;
        int64_t here = count_before(count, end) - placed;

        if (!here)
            continue;
        if (!distribution->bucket_count)
            distribution->min = value;
        distribution->max = top;
        add_to_bucket(spread, bucket, here);
        placed += here;
    }
}
