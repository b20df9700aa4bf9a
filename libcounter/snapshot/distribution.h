/* What a histogram or a timer has observed, and its arithmetic. */
#ifndef CTR_SNAPSHOT_DISTRIBUTION_H
#define CTR_SNAPSHOT_DISTRIBUTION_H

#include "snapshot/pool.h"
#include "snapshot/slowest.h"
#include "snapshot/value.h"

#define CTR_UNKNOWN (-1)

/*
 * What lay above the last bound of a Prometheus histogram is kept as observations of this value.
 * They are told from true ones by the sum, which is the source's, and too small to hold even one.
 */
#define CTR_UNKNOWN_SIZE INT64_MAX

struct ctr_bucket {
    unsigned index; /* see format/buckets.h */
    int64_t count;  /* above zero */
};

struct ctr_distribution {
    const struct ctr_bucket *buckets; /* by rising index; the count is their sum */
    size_t bucket_count;
    ctr_value sum;
    int64_t min, max; /* meaningless while there are no buckets */

    /* A timer's. last and preempted may be CTR_UNKNOWN. */
    int64_t last, open, below_floor, preempted;
    struct ctr_slowest slowest; /* empty unless a filter asked for them */

    /*
     * Only in a timer's increase that a verdict rests on: how many spans have stayed open since the
     * last one ended, and for how many nanoseconds at least.
     */
    int64_t hung, hung_for;
};

ctr_value ctr_distribution_count(const struct ctr_distribution *distribution);

/* The value at a rank, given in millionths, within 3.2%. There must be a bucket. */
int64_t ctr_distribution_quantile(const struct ctr_distribution *distribution, uint32_t rank);

/* Each of these returns a new distribution from the pool, or NULL. */
struct ctr_distribution *ctr_distribution_copy(struct ctr_pool *pool,
                                               const struct ctr_distribution *distribution);
struct ctr_distribution *ctr_distribution_add(struct ctr_pool *pool,
                                              const struct ctr_distribution *a,
                                              const struct ctr_distribution *b);

/*
 * What was observed between two readings. min and max are exact where they moved, or where one
 * value was observed; otherwise they are known only to their bucket. The slowest spans are
 * those that the earlier reading lacks.
 */
struct ctr_distribution *ctr_distribution_subtract(struct ctr_pool *pool,
                                                   const struct ctr_distribution *after,
                                                   const struct ctr_distribution *before);

#endif
