/* Reads an open arena piece by piece, each under the guard against truncation. */
#include "read/opened.h"

#include <stdlib.h>
#include <string.h>

int ctr_arena_catalog(struct ctr_arena *arena, ctr_series_visitor *visit, void *context,
                      struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);

    return ctr_map_leave(outer, ctr_catalog_update(&arena->catalog, visit, context, error), error);
}

int ctr_arena_sample(struct ctr_arena *arena, int64_t *values, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);

    return ctr_map_leave(outer, ctr_catalog_sample(&arena->catalog, values, error), error);
}

static int compare_index(const void *key, const void *element)
{
    size_t wanted = *(const size_t *)key, index = *(const uint32_t *)element;

    return (wanted > index) - (wanted < index);
}

/* Searches the catalog's histograms or values, each of which starts with its series' index. */
static void *find_by_index(size_t index, void *array, size_t count, size_t size)
{
    return count ? bsearch(&index, array, count, size, compare_index) : NULL;
}

int ctr_arena_value(struct ctr_arena *arena, size_t index, ctr_value *billionths, int64_t *set_at,
                    struct ctr_error *error)
{
    struct ctr_catalog *catalog = &arena->catalog;
    const struct ctr_catalog_value *value =
        find_by_index(index, catalog->values, catalog->value_count, sizeof *value);

    if (!value)
        return ctr_fail(error, EINVAL, "series %zu is not a value", index);
    struct ctr_map *outer = ctr_map_enter(&arena->map);

    return ctr_map_leave(outer, ctr_catalog_value(catalog, value, billionths, set_at, error),
                         error);
}

bool ctr_arena_lacks_level(const struct ctr_arena *arena, const struct ctr_series *series,
                           const struct ctr_reading *reading)
{
    if (!(arena->map.fixed.flags & CTR_LAYOUT_RELAY) || series->kind != CTR_KIND_GAUGE)
        return false;
    return series->is_value ? !reading->level->set_at : reading->value == CTR_LAYOUT_ABSENT;
}

int ctr_arena_distribution(struct ctr_arena *arena, size_t index,
                           struct ctr_distribution *distribution,
                           struct ctr_bucket buckets[CTR_BUCKETS], struct ctr_error *error)
{
    struct ctr_catalog *catalog = &arena->catalog;
    struct ctr_catalog_histogram *histogram =
        find_by_index(index, catalog->histograms, catalog->histogram_count, sizeof *histogram);

    if (!histogram)
        return ctr_fail(error, EINVAL, "series %zu has no distribution", index);
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    int result = ctr_map_update(&arena->map, error);

    if (!result)
        result = ctr_catalog_distribution(catalog, histogram, distribution, buckets, error);
    return ctr_map_leave(outer, result, error);
}

int ctr_arena_slowest(struct ctr_arena *arena, size_t index, struct ctr_seen_spans *seen,
                      struct ctr_held_slowest *held, struct ctr_error *error)
{
    struct ctr_catalog *catalog = &arena->catalog;
    struct ctr_catalog_histogram *timer =
        find_by_index(index, catalog->histograms, catalog->histogram_count, sizeof *timer);

    if (!timer)
        return ctr_fail(error, EINVAL, "series %zu has no distribution", index);
    struct ctr_map *outer = ctr_map_enter(&arena->map);

    return ctr_map_leave(outer, ctr_catalog_slowest(catalog, timer, seen, held, error), error);
}

/* False for a mark that is half written, or has been overwritten. */
static bool copy_mark(const struct ctr_map *map, uint32_t offset, uint64_t number,
                      struct ctr_layout_mark *mark)
{
    memcpy(mark, map->base + offset + (number - 1) % CTR_LAYOUT_MARKS * sizeof *mark, sizeof *mark);
    return mark->number == number && mark->check == ctr_layout_mark_check(mark) &&
           !mark->text[CTR_MAX_NAME];
}

static int list_marks(struct ctr_map *map, uint64_t *seen, ctr_mark_visitor *visit, void *context,
                      struct ctr_error *error)
{
    uint64_t count = ctr_load64(&ctr_map_header(map)->mark_count);
    uint32_t offset = ctr_load32(&ctr_map_header(map)->marks);
    struct ctr_layout_mark mark;

    if (count <= *seen || !offset)
        return 0;
    int result = ctr_map_update(map, error);

    if (!result && !ctr_map_at(map, offset, CTR_LAYOUT_MARKS * sizeof mark, 8))
        return ctr_damaged(error, "marks", offset);
    uint64_t first = count - *seen > CTR_LAYOUT_MARKS ? count - CTR_LAYOUT_MARKS : *seen;

    /* Unfinished marks are tried again next time, unless a later one is whole. */
    for (uint64_t at = first; !result && at < count; at++) {
        if (!copy_mark(map, offset, at + 1, &mark))
            continue;
        struct ctr_mark_entry draft = {.text = mark.text, .time = mark.time, .pid = mark.pid};

        result = visit(context, &draft);
        if (!result)
            *seen = at + 1;
    }
    return result;
}

int ctr_arena_marks(struct ctr_arena *arena, uint64_t *seen, ctr_mark_visitor *visit, void *context,
                    struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);

    return ctr_map_leave(outer, list_marks(&arena->map, seen, visit, context, error), error);
}
