/*
 * A wide bucket has PLACES evenly spaced places. Observation n takes the one whose number is n with
 * its bits reversed (van der Corput's sequence): the middle, a quarter, three quarters, and so on.
 */
#include "common/format/input/spread.h"

#include <assert.h>
#include <sys/param.h>

#define PLACE_BITS 12
#define PLACES (1U << PLACE_BITS)

/* How many of the observations from 1 to count take a place before end, which is above 0. */
static int64_t count_before(int64_t count, unsigned end)
{
    uint64_t before = 0, residue = 0;

    if (end == PLACES)
        return count;
    /*
     * Each bit of end stands for a run of places: a half of them, a quarter, and so on. The run of
     * one in 2^n is taken by the numbers that have one residue modulo 2^n.
     */
    while (end) {
        unsigned n = __builtin_clz(end) - (31 - PLACE_BITS);

        before += ((uint64_t)count + (1U << n) - residue) >> n;
        residue |= 1U << (n - 1);
        end -= PLACES >> n;
    }
    return (int64_t)before - 1; /* for the number 0, which is no observation */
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
    double places_per_unit = PLACES / ((double)(most - least) + 1);
    int64_t first_place = least + (most - least) / (2 * PLACES), placed = 0;

    assert(least >= 0 && least <= most);
    distribution->buckets = spread->buckets;
    for (unsigned bucket = ctr_bucket_of(first_place); placed < count; bucket++) {
        int64_t top = MIN(ctr_bucket_max(bucket), most);
        unsigned end = (unsigned)(((double)(top - least) + 1) * places_per_unit + 0.5);
        int64_t here = end ? count_before(count, end) - placed : 0;

        if (!here)
            continue;
        if (!distribution->bucket_count)
            distribution->min = MAX(ctr_bucket_min(bucket), least);
        distribution->max = top;
        add_to_bucket(spread, bucket, here);
        placed += here;
    }
}
