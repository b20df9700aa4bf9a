/* Walks a histogram's boundaries, and counts what lies below each. */
#include "common/format/prometheus/boundaries.h"

#include "format/buckets.h"

#include <assert.h>

/* One more than the first boundary, and than the last. A timer's are nanoseconds. */
#define HISTOGRAM_START 1
#define TIMER_START 256
#define HISTOGRAM_END (INT64_C(1) << 32)
#define TIMER_END (INT64_C(1) << 36) /* 68.7 s */
#define FINE_END (INT64_C(1) << 42)  /* 73 minutes; for both kinds, with per_doubling */

static int64_t step_above(int64_t above, unsigned per_doubling)
{
    if (!per_doubling)
        return 4 * above;
    int64_t power_of_two = INT64_C(1) << (63 - __builtin_clzll(above));
    int64_t step = power_of_two / per_doubling;

    return above + (step ? step : 1);
}

bool next_boundary(struct boundary_walk *walk)
{
    const struct ctr_distribution *distribution = walk->series->reading.distribution;
    bool timer = walk->series->kind == CTR_KIND_TIMER;
    int64_t coarse_end = timer ? TIMER_END : HISTOGRAM_END;

    if (walk->above == (walk->per_doubling ? FINE_END : coarse_end))
        return false;
    if (walk->above)
        walk->above = step_above(walk->above, walk->per_doubling);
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
