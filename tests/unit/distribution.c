/* Holds distributions, merged and subtracted, against a sort of the same values. */
#include "unit.h"

#include "format/buckets.h"
#include "snapshot/distribution.h"

#include <stdlib.h>

#define VALUES 3000

static int64_t uniform(uint64_t *seed)
{
    return (int64_t)(next_random(seed) % 1000000);
}

static int64_t heavy_tailed(uint64_t *seed)
{
    return (int64_t)(UINT64_C(1000000000000) / (1 + next_random(seed) % 1000000000));
}

static int64_t extreme(uint64_t *seed)
{
    uint64_t bits = next_random(seed);

    return bits % 8 == 0 ? INT64_MAX : (int64_t)(bits >> 1 >> next_random(seed) % 64);
}

static int64_t (*const shapes[])(uint64_t *) = {uniform, heavy_tailed, extreme};

static struct ctr_distribution *observe(struct ctr_pool *pool, const int64_t *values, size_t count)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    int64_t counts[CTR_BUCKETS] = {0};
    struct ctr_distribution result = {.buckets = buckets, .min = INT64_MAX};

    for (size_t i = 0; i < count; i++) {
        counts[ctr_bucket_of(values[i])]++;
        result.sum += values[i];
        result.min = values[i] < result.min ? values[i] : result.min;
        result.max = values[i] > result.max ? values[i] : result.max;
    }
    for (unsigned i = 0; i < CTR_BUCKETS; i++)
        if (counts[i])
            buckets[result.bucket_count++] = (struct ctr_bucket){i, counts[i]};
    return ctr_distribution_copy(pool, &result);
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sorts the values. */
static void check_against(const struct ctr_distribution *found, int64_t *values, size_t count)
{
    ctr_value sum = 0;

    qsort(values, count, sizeof(*values), compare);
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    ck_assert(ctr_distribution_count(found) == (ctr_value)count);
    ck_assert(found->sum == sum);
    for (uint32_t rank = 0; rank <= 1000000; rank += 5000) {
        size_t place = (count * rank + 999999) / 1000000;
        int64_t exact = values[place ? place - 1 : 0];

        ck_assert_int_le(llabs(ctr_distribution_quantile(found, rank) - exact), exact * 0.032L);
    }
}

static size_t draw(int64_t *values, int trial)
{
    uint64_t seed = trial;

    for (size_t i = 0; i < VALUES; i++)
        values[i] = shapes[trial % 3](&seed);
    return trial < 6 ? VALUES - 1 - (size_t)trial / 3 : next_random(&seed) % VALUES;
}

START_TEST(buckets_tile_every_value)
{
    ck_assert_int_eq(ctr_bucket_min(0), 0);
    ck_assert_int_eq(ctr_bucket_max(CTR_BUCKETS - 1), INT64_MAX);
    for (unsigned i = 0; i < CTR_BUCKETS; i++) {
        ck_assert_uint_eq(ctr_bucket_of(ctr_bucket_min(i)), i);
        ck_assert_uint_eq(ctr_bucket_of(ctr_bucket_max(i)), i);
        ck_assert(!i || ctr_bucket_min(i) == ctr_bucket_max(i - 1) + 1);
    }
}
END_TEST

START_TEST(merging_is_exact)
{
    for (int trial = 0; trial < 60; trial++) {
        struct ctr_pool pool = {0};
        int64_t values[VALUES];
        size_t cut = draw(values, trial);
        const struct ctr_distribution *merged = ctr_distribution_add(
            &pool, observe(&pool, values, cut), observe(&pool, values + cut, VALUES - cut));

        check_against(merged, values, VALUES);
        ck_assert_int_eq(merged->min, values[0]);
        ck_assert_int_eq(merged->max, values[VALUES - 1]);
        ctr_pool_release(&pool);
    }
}
END_TEST

START_TEST(a_window_holds_what_was_observed_in_it)
{
    for (int trial = 0; trial < 60; trial++) {
        struct ctr_pool pool = {0};
        int64_t values[VALUES];
        size_t cut = draw(values, trial);
        const struct ctr_distribution *before = observe(&pool, values, cut);
        const struct ctr_distribution *window =
            ctr_distribution_subtract(&pool, observe(&pool, values, VALUES), before);

        check_against(window, values + cut, VALUES - cut);
        if (values[cut] < before->min || cut == VALUES - 1)
            ck_assert_int_eq(window->min, values[cut]);
        if (values[VALUES - 1] > before->max || cut == VALUES - 1)
            ck_assert_int_eq(window->max, values[VALUES - 1]);
        ctr_pool_release(&pool);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, buckets_tile_every_value);
    tcase_add_test(tests, merging_is_exact);
    tcase_add_test(tests, a_window_holds_what_was_observed_in_it);
}
