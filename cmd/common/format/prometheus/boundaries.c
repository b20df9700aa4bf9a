/* Walks a histogram's boundaries, and counts what lies below each. */
#include "common/format/prometheus/boundaries.h"

#include "format/buckets.h"

#include <assert.h>

#define DEFAULT_PER_DOUBLING 4

/* One more than the first boundary, and than the last. A timer's are nanoseconds. */
#define HISTOGRAM_START 1
#define TIMER_START 256
#define END (INT64_C(1) << 42) /* 73 minutes */

static int64_t step_above(int64_t above, unsigned per_doubling)
{
    int64_t power_of_two = INT64_C(1) << (63 - __builtin_clzll(above));
    int64_t step = power_of_two / per_doubling;

    return above + (step ? step : 1);
}

bool next_boundary(struct boundary_walk *walk)
{
    const struct ctr_distribution *distribution = walk->series->reading.distribution;
    bool timer = walk->series->kind == CTR_KIND_TIMER;

    if (walk->above == END)
        return false;
    if (walk->above)
        walk->above = step_above(walk->above, walk->per_doubling ?: DEFAULT_PER_DOUBLING);
    else
        walk->above = timer ? TIMER_START : HISTOGRAM_START;
    unsigned bucket_above = ctr_bucket_of(walk->above);

    assert(ctr_bucket_min(bucket_above) == walk->above);
    while (walk->next_bucket < distribution->bucket_count &&
           distribution->buckets[walk->next_bucket].index < bucket_above) {
        walk->count += distribution->buckets[walk->next_bucket].count;
        walk->next_bucket++;
    }
    return true;
}
