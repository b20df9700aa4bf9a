/* Walks an arena's blocks for the series that have not been seen yet. */
#include "read/catalog.h"
#include "read/record.h"

#include <stdlib.h>

/* Writers that race for the end of the chain may each leave a block's last slots unused. */
#define MAX_BLOCKS (2 * CTR_MAX_SERIES / CTR_LAYOUT_SLOTS)

struct catalog_walk {
    struct ctr_catalog *catalog;
    ctr_series_visitor *visit;
    void *context;
    struct ctr_error *error;
};

int ctr_catalog_claim(struct ctr_catalog *catalog, uint64_t size, uint64_t solid,
                      struct ctr_error *error)
{
    if (catalog->claimed + size > catalog->map->used ||
        catalog->claimed_solid + solid > catalog->map->solid)
        return ctr_fail(error, EBADMSG, "damaged arena: its parts overlap");
    catalog->claimed += size;
    catalog->claimed_solid += solid;
    return 0;
}

/* Do not keep the result across a visitor, which may read the arena and so move the mapping. */
static const struct ctr_layout_block *shared_block(const struct ctr_catalog *catalog,
                                                   const struct ctr_catalog_block *block)
{
    return (const void *)(catalog->map->base + block->offset);
}

static int add_histogram(struct catalog_walk *walk, const struct ctr_record *record, uint32_t block,
                         unsigned slot)
{
    struct ctr_catalog *catalog = walk->catalog;
    struct ctr_catalog_histogram *all = ctr_grow(catalog->histograms, catalog->histogram_count,
                                                 &catalog->histogram_capacity, sizeof *all);

    if (!all)
        return ctr_fail_system(walk->error, ENOMEM);
    catalog->histograms = all;
    all[catalog->histogram_count++] = (struct ctr_catalog_histogram){
        .index = catalog->count,
        .offset = record->part,
        .block = record->series.kind == CTR_KIND_TIMER ? block : 0,
        .slot = slot,
    };
    return 0;
}

static int add_value(struct catalog_walk *walk, const struct ctr_record *record)
{
    struct ctr_catalog *catalog = walk->catalog;
    struct ctr_catalog_value *all =
        ctr_grow(catalog->values, catalog->value_count, &catalog->value_capacity, sizeof *all);

    if (!all)
        return ctr_fail_system(walk->error, ENOMEM);
    catalog->values = all;
    all[catalog->value_count++] = (struct ctr_catalog_value){catalog->count, record->part};
    return 0;
}

static int list_series(struct catalog_walk *walk, struct ctr_catalog_block *block, unsigned slot,
                       const struct ctr_record *record)
{
    struct ctr_catalog *catalog = walk->catalog;
    size_t histogram_count = catalog->histogram_count, value_count = catalog->value_count;
    int result = 0;

    if (ctr_layout_has_histogram(record->kind))
        result = add_histogram(walk, record, block->offset, slot);
    else if (record->kind == CTR_LAYOUT_VALUE)
        result = add_value(walk, record);
    if (!result)
        result = walk->visit(walk->context, catalog->count, &record->series);
    if (result) {
        catalog->histogram_count = histogram_count;
        catalog->value_count = value_count;
        return result;
    }
    if (record->kind == CTR_LAYOUT_PROCESS_GAUGE)
        catalog->has_process_gauges = true;
    block->kinds[slot] = record->kind;
    block->indices[slot] = catalog->count++;
    if (slot >= block->width)
        block->width = slot + 1;
    return 0;
}

static int see_record(struct catalog_walk *walk, struct ctr_catalog_block *block, unsigned slot,
                      uint32_t offset)
{
    struct ctr_catalog *catalog = walk->catalog;
    struct ctr_record record;
    int result = ctr_record_read(catalog->map, offset, &record, walk->error);

    if (result)
        return result;
    if (catalog->defined == CTR_MAX_SERIES)
        return ctr_fail(walk->error, EBADMSG, "arena of more than %d series", CTR_MAX_SERIES);
    uint64_t size = record.size + ctr_layout_part_size(&catalog->map->fixed, record.kind);

    result = ctr_catalog_claim(catalog, size, record.size, walk->error);
    if (result)
        return result;
    if (record.kind && ctr_filter_wants_name(catalog->filter, record.series.name))
        result = list_series(walk, block, slot, &record);
    else
        block->kinds[slot] = CTR_PASSED_OVER;
    if (result) {
        /* The record will be offered again, and claimed again. */
        catalog->claimed -= size;
        catalog->claimed_solid -= record.size;
        return result;
    }
    block->seen++;
    catalog->defined++;
    return 0;
}

static int see_block(struct catalog_walk *walk, struct ctr_catalog_block *block)
{
    struct ctr_catalog *catalog = walk->catalog;

    for (unsigned slot = 0; slot < CTR_LAYOUT_SLOTS && block->seen < CTR_LAYOUT_SLOTS; slot++) {
        uint32_t offset = ctr_map_link(catalog->map, &shared_block(catalog, block)->records[slot]);

        if (!offset || block->kinds[slot])
            continue;
        int result = see_record(walk, block, slot, offset);

        if (result)
            return result;
    }
    return 0;
}

/* Adds the block that follows the known ones, if there is one. */
static int extend_chain(struct ctr_catalog *catalog, struct ctr_error *error)
{
    const struct ctr_map *map = catalog->map;
    size_t count = catalog->block_count, size = ctr_layout_block_size(&map->fixed);
    struct ctr_catalog_block *last = count ? &catalog->blocks[count - 1] : NULL;
    uint32_t offset = ctr_map_link(map, last ? &shared_block(catalog, last)->next
                                             : &ctr_map_header(map)->first_block);

    if (!offset)
        return 0;
    if (!ctr_map_at(map, offset, size, CTR_LAYOUT_LINE) || count == MAX_BLOCKS ||
        (last && offset < last->offset + size))
        return ctr_damaged(error, "block", offset);
    struct ctr_catalog_block *blocks =
        count ? ctr_grow(catalog->blocks, count, &catalog->block_capacity, sizeof *blocks)
              : malloc(sizeof *blocks);

    if (!blocks)
        return ctr_fail_system(error, ENOMEM);
    /* Most arenas have one block, and countd may hold thousands. */
    if (!count)
        catalog->block_capacity = 1;
    catalog->blocks = blocks;
    blocks[catalog->block_count++] = (struct ctr_catalog_block){.offset = offset};
    return ctr_catalog_claim(catalog, size, 0, error);
}

int ctr_catalog_update(struct ctr_catalog *catalog, ctr_series_visitor *visit, void *context,
                       struct ctr_error *error)
{
    struct catalog_walk walk = {catalog, visit, context, error};
    uint32_t generation = ctr_load32(&ctr_map_header(catalog->map)->generation);
    int result = ctr_map_update(catalog->map, error);

    if (catalog->whole && generation == catalog->generation)
        return result;
    for (size_t i = 0; !result; i++) {
        if (i == catalog->block_count)
            result = extend_chain(catalog, error);
        if (result || i == catalog->block_count)
            break;
        result = see_block(&walk, &catalog->blocks[i]);
    }
    catalog->whole = !result;
    catalog->generation = generation;
    return result;
}

void ctr_catalog_release(struct ctr_catalog *catalog)
{
    free(catalog->blocks);
    free(catalog->histograms);
    free(catalog->values);
}
