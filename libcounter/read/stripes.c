/* Adds up the stripes of the series in a catalog. Every sum of cells is modulo 2^64. */
#include "read/catalog.h"

#include <string.h>

/* Cells are added in whole groups: at -O2, gcc vectorises only a loop with nothing left over. */
#define GROUP 16

_Static_assert(CTR_LAYOUT_SLOTS % GROUP == 0 && CTR_BUCKETS % GROUP == 0, "whole groups");

/* A 64-bit processor loads each aligned cell whole, also as part of a vector. */
static inline uint64_t load_cell(const uint64_t *cell)
{
    return sizeof(long) == sizeof *cell ? *cell : ctr_load64(cell);
}

static void add_stripe(uint64_t *restrict sums, const uint64_t *restrict cells, size_t count)
{
    for (size_t group = 0; group < count; group += GROUP, sums += GROUP, cells += GROUP) {
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            sums[i] += load_cell(&cells[i]);
    }
}

static size_t whole_groups(size_t count)
{
    return (count + GROUP - 1) / GROUP * GROUP;
}

/* Follows slots' lists of thread cells. */
struct cell_walk {
    const struct ctr_map *map;
    size_t left; /* cells never overlap, so a walk that visits more than this is damaged */
    struct ctr_error *error;
};

static int add_thread_cells(struct cell_walk *walk, uint32_t block, uint32_t slot, uint64_t *sum)
{
    const struct ctr_map *map = walk->map;
    const struct ctr_layout_block *shared = (const void *)(map->base + block);
    uint32_t offset = ctr_map_link(map, &shared->thread_cells);
    const uint32_t *firsts = ctr_map_at(map, offset, CTR_LAYOUT_LISTS_SIZE, CTR_LAYOUT_LINE);

    if (!firsts)
        return offset ? ctr_damaged(walk->error, "thread cells", offset) : 0;
    for (offset = ctr_map_link(map, &firsts[slot]); offset; walk->left--) {
        const struct ctr_layout_thread_cell *cell =
            ctr_map_at(map, offset, sizeof *cell, sizeof *cell);

        if (!cell || !walk->left)
            return ctr_damaged(walk->error, "thread cell", offset);
        *sum += ctr_load64(&cell->value);
        offset = ctr_map_link(map, &cell->next);
    }
    return 0;
}

static int sample_block(struct cell_walk *walk, const struct ctr_catalog_block *block,
                        int64_t *values)
{
    const struct ctr_map *map = walk->map;
    const struct ctr_layout_block *shared = (const void *)(map->base + block->offset);
    size_t width = block->width, rows = ctr_layout_cell_rows(&map->fixed);
    uint64_t sums[CTR_LAYOUT_SLOTS] = {0};

    for (size_t row = 0; row < rows; row++)
        add_stripe(sums, shared->cells[row], whole_groups(width));
    if (map->fixed.thread_stripes && ctr_load32(&shared->thread_cells)) {
        for (size_t slot = 0; slot < width; slot++) {
            int result = add_thread_cells(walk, block->offset, slot, &sums[slot]);

            if (result)
                return result;
        }
    }
    for (size_t slot = 0; slot < width; slot++) {
        unsigned kind = block->kinds[slot];

        if (kind == CTR_LAYOUT_COUNTER || kind == CTR_LAYOUT_GAUGE)
            values[block->indices[slot]] = (int64_t)sums[slot];
        else if (kind && kind != CTR_PASSED_OVER)
            values[block->indices[slot]] = 0;
    }
    return 0;
}

int ctr_catalog_sample(struct ctr_catalog *catalog, int64_t *values, struct ctr_error *error)
{
    struct cell_walk walk = {catalog->map,
                             catalog->map->used / sizeof(struct ctr_layout_thread_cell), error};

    for (size_t i = 0; i < catalog->block_count; i++) {
        int result =
            catalog->blocks[i].width ? sample_block(&walk, &catalog->blocks[i], values) : 0;

        if (result)
            return result;
    }
    return catalog->has_process_gauges ? ctr_catalog_add_shares(catalog, values, error) : 0;
}

int ctr_catalog_value(const struct ctr_catalog *catalog, const struct ctr_catalog_value *value,
                      ctr_value *billionths, int64_t *set_at, struct ctr_error *error)
{
    const struct ctr_layout_value *shared = (const void *)(catalog->map->base + value->offset);
    uint64_t stamp = ctr_load64(&shared->stamp);
    unsigned scale = stamp & CTR_LAYOUT_SCALE_MASK;

    if (scale > CTR_LAYOUT_MAX_SCALE || stamp > INT64_MAX)
        return ctr_damaged(error, "value", value->offset);
    int64_t digits = (int64_t)ctr_load64(&shared->digits[scale]);

    /* This can overflow only on a machine with no 128-bit integers. */
    if (__builtin_mul_overflow(digits, ctr_layout_power_of_ten(CTR_LAYOUT_MAX_SCALE - scale),
                               billionths))
        *billionths = digits < 0 ? CTR_VALUE_MIN : CTR_VALUE_MAX;
    *set_at = (int64_t)(stamp - scale);
    return 0;
}

static int64_t at_least_zero(uint64_t bits)
{
    return (int64_t)bits < 0 ? 0 : (int64_t)bits;
}

uint64_t ctr_sum_cells(const struct ctr_map *map, uint32_t block, uint32_t slot)
{
    const struct ctr_layout_block *shared = (const void *)(map->base + block);
    uint64_t sum = 0;

    for (size_t row = 0; row < ctr_layout_cell_rows(&map->fixed); row++)
        sum += ctr_load64(&shared->cells[row][slot]);
    return sum;
}

/* A histogram's rows so far. Only the buckets from first, and below end, mean anything. */
struct row_sums {
    size_t rows, first, end;
    ctr_value sum;
    uint64_t below_floor, preempted, last_stamp, last;
    uint64_t buckets[CTR_BUCKETS];
};

static void start_sums(struct row_sums *sums, int64_t min, int64_t max)
{
    memset(sums, 0, offsetof(struct row_sums, buckets));
    if (min <= max) {
        sums->first = ctr_bucket_of(min);
        sums->end = ctr_bucket_of(max) + 1;
    }
    size_t start = sums->first / GROUP * GROUP;

    memset(sums->buckets + start, 0, whole_groups(sums->end - start) * sizeof(uint64_t));
}

static void add_row(struct row_sums *sums, const struct ctr_layout_row *row)
{
    size_t start = sums->first / GROUP * GROUP;
    uint64_t stamp = ctr_load64(&row->last_stamp);

    add_stripe(sums->buckets + start, row->buckets + start, whole_groups(sums->end - start));
    sums->rows++;
    sums->sum = ctr_value_add(sums->sum, ctr_load64(&row->sum));
    sums->below_floor += ctr_load64(&row->below_floor);
    sums->preempted += ctr_load64(&row->preempted);
    if (stamp > sums->last_stamp) {
        sums->last_stamp = stamp;
        sums->last = ctr_load64(&row->last);
    }
}

static int add_rows(const struct ctr_map *map, const struct ctr_layout_histogram *shared,
                    struct row_sums *sums, struct ctr_error *error)
{
    for (size_t stripe = 0; stripe < ctr_layout_stripes(&map->fixed); stripe++) {
        uint32_t offset = ctr_map_link(map, &shared->rows[stripe]);

        if (!offset)
            continue;
        const struct ctr_layout_row *row = ctr_map_at(map, offset, sizeof *row, CTR_LAYOUT_LINE);

        if (!row)
            return ctr_damaged(error, "histogram row", offset);
        add_row(sums, row);
    }
    return 0;
}

static size_t list_buckets(const struct row_sums *sums, struct ctr_bucket *buckets)
{
    size_t count = 0;

    for (size_t i = sums->first; i < sums->end; i++)
        if ((int64_t)sums->buckets[i] > 0)
            buckets[count++] = (struct ctr_bucket){i, (int64_t)sums->buckets[i]};
    return count;
}

/*
 * Rows keep their sums modulo 2^64. The buckets give the true sum within 3.2%, and that tells how
 * often it has wrapped: exactly below 2^68, or if all values are alike.
 */
static ctr_value unwrap_sum(const struct ctr_distribution *distribution)
{
    long double estimate = 0;

    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct ctr_bucket *bucket = &distribution->buckets[i];
        int64_t low = ctr_bucket_min(bucket->index), high = ctr_bucket_max(bucket->index);

        if (low < distribution->min)
            low = distribution->min;
        if (high > distribution->max)
            high = distribution->max;
        estimate += ((long double)low + (long double)high) / 2 * (long double)bucket->count;
    }

    long double wraps = (estimate - (long double)distribution->sum) / 0x1p64L + 0.5L;
    ctr_value missing;

    if (wraps < 1)
        return distribution->sum;
    /* Only a damaged arena, or a machine with no 128-bit integers, gets that far. */
    if (wraps >= 0x1p62L || __builtin_mul_overflow((int64_t)wraps * 2, UINT64_C(1) << 63, &missing))
        return CTR_VALUE_MAX;
    return ctr_value_add(distribution->sum, missing);
}

static bool may_have_wrapped(const struct ctr_distribution *distribution)
{
    uint64_t most;

    return __builtin_mul_overflow(ctr_distribution_count(distribution), distribution->max, &most);
}

static int claim_growth(struct ctr_catalog *catalog, struct ctr_catalog_histogram *histogram,
                        size_t rows, size_t buckets, struct ctr_error *error)
{
    size_t more_rows = rows > histogram->rows ? rows - histogram->rows : 0;
    size_t more_buckets = buckets > histogram->buckets ? buckets - histogram->buckets : 0;
    int result = ctr_catalog_claim(catalog, more_rows * sizeof(struct ctr_layout_row),
                                   more_buckets * sizeof(uint64_t), error);

    if (!result) {
        histogram->rows += more_rows;
        histogram->buckets += more_buckets;
    }
    return result;
}

static int count_open_spans(struct ctr_catalog *catalog, struct ctr_catalog_histogram *timer,
                            int64_t *open, struct ctr_error *error)
{
    const struct ctr_map *map = catalog->map;
    struct cell_walk walk = {map, map->fixed.thread_stripes, error};
    uint64_t sum = ctr_sum_cells(map, timer->block, timer->slot);
    int result = walk.left ? add_thread_cells(&walk, timer->block, timer->slot, &sum) : 0;
    size_t cells = map->fixed.thread_stripes - walk.left;

    *open = at_least_zero(sum);
    if (result || cells <= timer->cells)
        return result;
    result = ctr_catalog_claim(
        catalog, (cells - timer->cells) * sizeof(struct ctr_layout_thread_cell), 0, error);
    if (!result)
        timer->cells = cells;
    return result;
}

static void add_timer_facts(const struct ctr_map *map, const struct row_sums *sums,
                            struct ctr_distribution *distribution)
{
    uint32_t flags = ctr_load32(&ctr_map_header(map)->flags);

    distribution->below_floor = at_least_zero(sums->below_floor);
    if (sums->last_stamp)
        distribution->last = at_least_zero(sums->last);
    if (flags & CTR_LAYOUT_PREEMPT)
        distribution->preempted = at_least_zero(sums->preempted);
}

int ctr_catalog_distribution(struct ctr_catalog *catalog, struct ctr_catalog_histogram *histogram,
                             struct ctr_distribution *distribution,
                             struct ctr_bucket buckets[CTR_BUCKETS], struct ctr_error *error)
{
    const struct ctr_map *map = catalog->map;
    const struct ctr_layout_histogram *shared = (const void *)(map->base + histogram->offset);
    int64_t min = at_least_zero(ctr_load64(&shared->min)), max = (int64_t)ctr_load64(&shared->max);
    struct row_sums sums;

    start_sums(&sums, min, max);
    int result = add_rows(map, shared, &sums, error);

    if (result)
        return result;
    size_t count = list_buckets(&sums, buckets);

    *distribution = (struct ctr_distribution){
        .buckets = buckets,
        .bucket_count = count,
        .sum = count ? sums.sum : 0,
        .min = count ? min : 0,
        .max = count ? max : 0,
        .last = CTR_UNKNOWN,
        .preempted = CTR_UNKNOWN,
    };
    if (may_have_wrapped(distribution))
        distribution->sum = unwrap_sum(distribution);
    if (histogram->block) {
        add_timer_facts(map, &sums, distribution);
        result = count_open_spans(catalog, histogram, &distribution->open, error);
    }
    return result ? result : claim_growth(catalog, histogram, sums.rows, count, error);
}
