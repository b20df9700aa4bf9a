/*
 * Spreads the observations of a wide bucket evenly over our narrow ones, as Prometheus's
 * histogram_quantile() assumes them to lie.
 *
 * Where the nth observation of a wide bucket goes depends on n alone. So a count that rises never
 * makes one of ours fall, and what was observed between any two readings is evenly spread too.
 */
#ifndef COMMON_FORMAT_INPUT_SPREAD_H
#define COMMON_FORMAT_INPUT_SPREAD_H

#include "format/buckets.h"
#include "snapshot/distribution.h"

/* Start with a zeroed distribution. It points into the buckets. */
struct spread {
    struct ctr_distribution distribution;
    struct ctr_bucket buckets[CTR_BUCKETS];
};

/* Adds observations from least to most, inclusive. No earlier call had a most above this least. */
void spread_add(struct spread *spread, int64_t least, int64_t most, int64_t count);

#endif
