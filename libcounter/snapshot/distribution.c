/* Quantiles, sums and differences of distributions. */
#include "snapshot/distribution.h"

#include "format/buckets.h"

static int64_t clamp(ctr_value value, int64_t min, int64_t max)
{
    if (value < min)
        return min;
    return value > max ? max : (int64_t)value;
}

static int64_t add_counts(int64_t a, int64_t b)
{
    return clamp(ctr_value_add(a, b), INT64_MIN, INT64_MAX);
}

/* CTR_UNKNOWN only if both are. */
static int64_t add_known_counts(int64_t a, int64_t b)
{
    if (a < 0)
        return b;
    return b < 0 ? a : add_counts(a, b);
}

static int64_t subtract_counts(int64_t after, int64_t before)
{
    return clamp(ctr_value_subtract(after, before), 0, INT64_MAX);
}

static int64_t bucket_middle(unsigned bucket)
{
    return ctr_bucket_min(bucket) + (ctr_bucket_max(bucket) - ctr_bucket_min(bucket)) / 2;
}

ctr_value ctr_distribution_count(const struct ctr_distribution *distribution)
{
    ctr_value count = 0;

    for (size_t i = 0; i < distribution->bucket_count; i++)
        count = ctr_value_add(count, distribution->buckets[i].count);
    return count;
}

int64_t ctr_distribution_quantile(const struct ctr_distribution *distribution, uint32_t rank)
{
    const struct ctr_bucket *bucket = distribution->buckets;
    ctr_value count = ctr_distribution_count(distribution);
    /* The nearest rank: count * rank, rounded up, and split so that it cannot overflow. */
    ctr_value wanted = count / 1000000 * rank + (count % 1000000 * rank + 999999) / 1000000;

    if (wanted <= 1)
        return distribution->min;
    if (wanted >= count)
        return distribution->max;
    for (; wanted > bucket->count; bucket++)
        wanted -= bucket->count;
    return clamp(bucket_middle(bucket->index), distribution->min, distribution->max);
}

struct ctr_distribution *ctr_distribution_copy(struct ctr_pool *pool,
                                               const struct ctr_distribution *distribution)
{
    struct ctr_distribution *copy = ctr_pool_copy(pool, distribution, sizeof(*copy));

    if (!copy || !ctr_slowest_copy(pool, &copy->slowest))
        return NULL;
    copy->buckets = ctr_pool_copy(pool, copy->buckets, copy->bucket_count * sizeof(*copy->buckets));
    return copy->buckets ? copy : NULL;
}

/* Applies operation to each bucket that either has, and keeps those above zero. */
static size_t combine(struct ctr_bucket *result, const struct ctr_distribution *a,
                      const struct ctr_distribution *b, int64_t (*operation)(int64_t, int64_t))
{
    size_t count = 0;

    for (size_t i = 0, j = 0; i < a->bucket_count || j < b->bucket_count;) {
        unsigned left = i < a->bucket_count ? a->buckets[i].index : CTR_BUCKETS;
        unsigned right = j < b->bucket_count ? b->buckets[j].index : CTR_BUCKETS;
        int64_t combined = operation(left <= right ? a->buckets[i++].count : 0,
                                     right <= left ? b->buckets[j++].count : 0);

        if (combined > 0)
            result[count++] = (struct ctr_bucket){left < right ? left : right, combined};
    }
    return count;
}

/* Adds those of a list's spans that are not in another. */
static void add_slowest(struct ctr_slowest *total, struct ctr_slowest more, struct ctr_slowest but)
{
    for (size_t i = 0; i < more.count; i++)
        if (!ctr_slowest_has(but, &more.spans[i]))
            ctr_slowest_insert(total, CTR_SLOWEST_PLACES, &more.spans[i]);
}

struct ctr_distribution *ctr_distribution_add(struct ctr_pool *pool,
                                              const struct ctr_distribution *a,
                                              const struct ctr_distribution *b)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_slow_span spans[CTR_SLOWEST_PLACES];
    struct ctr_distribution total = {
        .buckets = buckets,
        .bucket_count = combine(buckets, a, b, add_counts),
        .sum = ctr_value_add(a->sum, b->sum),
        .min = !b->bucket_count || (a->bucket_count && a->min < b->min) ? a->min : b->min,
        .max = !b->bucket_count || (a->bucket_count && a->max > b->max) ? a->max : b->max,
        .last = b->last < 0 || (a->bucket_count && !b->bucket_count) ? a->last : b->last,
        .open = add_counts(a->open, b->open),
        .below_floor = add_counts(a->below_floor, b->below_floor),
        .preempted = add_known_counts(a->preempted, b->preempted),
        .slowest = {spans},
        .hung = add_counts(a->hung, b->hung),
        .hung_for = a->hung_for > b->hung_for ? a->hung_for : b->hung_for,
    };

    add_slowest(&total.slowest, a->slowest, (struct ctr_slowest){0});
    add_slowest(&total.slowest, b->slowest, a->slowest);
    return ctr_distribution_copy(pool, &total);
}

static void find_extremes(struct ctr_distribution *rest, const struct ctr_distribution *before)
{
    unsigned low = rest->buckets[0].index, high = rest->buckets[rest->bucket_count - 1].index;
    int64_t least = rest->min, most = rest->max;

    if (ctr_distribution_count(rest) == 1) {
        rest->min = rest->max = clamp(rest->sum, ctr_bucket_min(low), ctr_bucket_max(low));
        return;
    }
    if (least >= before->min)
        rest->min = clamp(bucket_middle(low), least, most);
    if (most <= before->max)
        rest->max = clamp(bucket_middle(high), rest->min, most);
}

struct ctr_distribution *ctr_distribution_subtract(struct ctr_pool *pool,
                                                   const struct ctr_distribution *after,
                                                   const struct ctr_distribution *before)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_slow_span spans[CTR_SLOWEST_PLACES];
    struct ctr_distribution rest = *after;

    rest.buckets = buckets;
    rest.bucket_count = combine(buckets, after, before, subtract_counts);
    rest.sum = after->sum > before->sum ? ctr_value_subtract(after->sum, before->sum) : 0;
    rest.below_floor = subtract_counts(after->below_floor, before->below_floor);
    if (after->preempted >= 0 && before->preempted >= 0)
        rest.preempted = subtract_counts(after->preempted, before->preempted);
    if (rest.bucket_count && before->bucket_count)
        find_extremes(&rest, before);
    rest.slowest = (struct ctr_slowest){spans};
    if (rest.bucket_count)
        add_slowest(&rest.slowest, after->slowest, before->slowest);
    return ctr_distribution_copy(pool, &rest);
}
