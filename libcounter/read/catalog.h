/*
 * The catalog remembers where an arena's series are, once they have been found and checked, so that
 * later readings touch only their numbers. Call these functions between ctr_map_enter() and
 * ctr_map_leave(). They do the work of their counterparts in sampler.h, which has the contracts.
 */
#ifndef CTR_READ_CATALOG_H
#define CTR_READ_CATALOG_H

#include "read/map.h"
#include "read/sampler.h"

#define CTR_PASSED_OVER UINT8_MAX

struct ctr_catalog_block {
    uint32_t offset;
    unsigned seen;                   /* slots whose record has been read */
    unsigned width;                  /* no slot from here on is listed */
    uint8_t kinds[CTR_LAYOUT_SLOTS]; /* the record's; 0 until seen; or CTR_PASSED_OVER */
    uint32_t indices[CTR_LAYOUT_SLOTS];
};

struct ctr_catalog_histogram {
    uint32_t index; /* of its series */
    uint32_t offset;
    uint32_t block; /* that of a timer's open spans; 0 for a histogram */
    uint16_t slot;
    uint16_t rows, buckets; /* how many of each ctr_catalog_claim() has counted for it */
    uint16_t spans, cells;  /* and how many of its slowest spans, and its thread cells */
};

struct ctr_catalog_value {
    uint32_t index; /* of its series */
    uint32_t offset;
};

/* An empty catalog is all zeros but for its map. */
struct ctr_catalog {
    struct ctr_map *map;
    const struct ctr_filter *filter; /* only the names that it wants are listed */
    bool whole;                      /* every series up to the generation below has been seen */
    uint32_t generation;
    size_t count, defined;           /* series listed, and seen */
    uint64_t claimed, claimed_solid; /* bytes: see ctr_catalog_claim() */
    struct ctr_catalog_block *blocks;
    size_t block_count, block_capacity;
    struct ctr_catalog_histogram *histograms; /* by rising index */
    size_t histogram_count, histogram_capacity;
    struct ctr_catalog_value *values; /* by rising index */
    size_t value_count, value_capacity;
    bool has_process_gauges;
};

int ctr_catalog_update(struct ctr_catalog *catalog, ctr_series_visitor *visit, void *context,
                       struct ctr_error *error);
void ctr_catalog_release(struct ctr_catalog *catalog);

/*
 * Accounts for a part of size bytes, of which solid cannot be holes. Parts of an honest arena do
 * not overlap, so this bounds the time and the memory that a file can cost by its own size.
 */
int ctr_catalog_claim(struct ctr_catalog *catalog, uint64_t size, uint64_t solid,
                      struct ctr_error *error);

int ctr_catalog_sample(struct ctr_catalog *catalog, int64_t *values, struct ctr_error *error);
int ctr_catalog_value(const struct ctr_catalog *catalog, const struct ctr_catalog_value *value,
                      ctr_value *billionths, int64_t *set_at, struct ctr_error *error);
int ctr_catalog_distribution(struct ctr_catalog *catalog, struct ctr_catalog_histogram *histogram,
                             struct ctr_distribution *distribution,
                             struct ctr_bucket buckets[CTR_BUCKETS], struct ctr_error *error);
int ctr_catalog_slowest(struct ctr_catalog *catalog, struct ctr_catalog_histogram *timer,
                        struct ctr_seen_spans *seen, struct ctr_held_slowest *held,
                        struct ctr_error *error);

/* The last step of ctr_catalog_sample(): adds what living processes hold to process gauges. */
int ctr_catalog_add_shares(struct ctr_catalog *catalog, int64_t *values, struct ctr_error *error);

/* Adds up one slot of a block that has been checked, but for its thread cells, modulo 2^64. */
uint64_t ctr_sum_cells(const struct ctr_map *map, uint32_t block, uint32_t slot);

#endif
