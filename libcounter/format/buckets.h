/* A histogram's buckets: one for each value below 32, then 16 for each power of two. */
#ifndef CTR_FORMAT_BUCKETS_H
#define CTR_FORMAT_BUCKETS_H

#include <stdint.h>

/* A bucket is at most 1/16 of its values wide, so its middle is within 3.2% of each. */
#define CTR_BUCKET_BITS 4
#define CTR_BUCKETS ((64 - CTR_BUCKET_BITS) << CTR_BUCKET_BITS)

/* value must not be negative. */
static inline unsigned ctr_bucket_of(int64_t value)
{
    uint64_t bits = (uint64_t)value;
    unsigned shift = 63 - CTR_BUCKET_BITS - __builtin_clzll(bits | 1U << CTR_BUCKET_BITS);

    return (shift << CTR_BUCKET_BITS) + (unsigned)(bits >> shift);
}

static inline unsigned ctr_bucket_shift(unsigned bucket)
{
    unsigned group = bucket >> CTR_BUCKET_BITS;

    return group ? group - 1 : 0;
}

static inline int64_t ctr_bucket_min(unsigned bucket)
{
    unsigned shift = ctr_bucket_shift(bucket);

    return (int64_t)(bucket - (shift << CTR_BUCKET_BITS)) << shift;
}

static inline int64_t ctr_bucket_max(unsigned bucket)
{
    return ctr_bucket_min(bucket) + ((INT64_C(1) << ctr_bucket_shift(bucket)) - 1);
}

#endif
