/* Reads a timer's table of slowest spans, which may be changing or damaged. */
#include "read/catalog.h"

#include <string.h>

/* False for a place that is empty or half written, or holds what no writer stores. */
static bool copy_span(struct ctr_layout_span *copy, const struct ctr_layout_span *shared)
{
    memcpy(copy, shared, sizeof *copy);
    return copy->check == ctr_layout_span_check(copy) && copy->time > 0 && copy->duration >= 0 &&
           copy->pid >= 0 && copy->tid >= 0 && !copy->note[CTR_MAX_NOTE];
}

static int claim_table(struct ctr_catalog *catalog, struct ctr_catalog_histogram *timer,
                       size_t spans, struct ctr_error *error)
{
    if (spans <= timer->spans)
        return 0;
    size_t size = (spans - timer->spans) * sizeof(struct ctr_layout_span);
    int result = ctr_catalog_claim(catalog, size, size, error);

    if (!result)
        timer->spans = spans;
    return result;
}

int ctr_catalog_slowest(struct ctr_catalog *catalog, struct ctr_catalog_histogram *timer,
                        struct ctr_seen_spans *seen, struct ctr_held_slowest *held,
                        struct ctr_error *error)
{
    const struct ctr_map *map = catalog->map;
    const struct ctr_layout_histogram *shared = (const void *)(map->base + timer->offset);

    held->list = (struct ctr_slowest){held->spans};
    if (!timer->block || !(map->fixed.flags & CTR_LAYOUT_SLOWEST))
        return 0;
    uint32_t offset = ctr_map_link(map, &shared->rows[ctr_layout_slowest_link(&map->fixed)]);

    if (!offset)
        return 0;
    const struct ctr_layout_slowest *table =
        ctr_map_at(map, offset, sizeof *table, CTR_LAYOUT_LINE);

    if (!table)
        return ctr_damaged(error, "table of slowest spans", offset);
    for (size_t i = 0; i < CTR_SLOWEST_PLACES; i++) {
        struct ctr_layout_span *copy = &held->copies[i];

        if (ctr_load64(&table->spans[i].check) == seen->checks[i] ||
            !copy_span(copy, &table->spans[i]))
            continue;
        seen->checks[i] = copy->check;
        struct ctr_slow_span span = {copy->time, copy->duration, copy->pid, copy->tid, copy->note};

        ctr_slowest_insert(&held->list, CTR_SLOWEST_PLACES, &span);
    }
    return claim_table(catalog, timer, held->list.count, error);
}
