/* Reads a whole arena into a snapshot. */
#include "read/opened.h"

#include <stdlib.h>

struct arena_capture {
    struct ctr_catalog catalog;
    struct ctr_snapshot *snapshot;
    struct ctr_origin *origin;
    size_t first; /* where in the snapshot the catalog's series start */
    struct ctr_error *error;
};

static int add_series(void *context, size_t index, const struct ctr_series *draft)
{
    struct arena_capture *capture = context;
    struct ctr_series series = *draft;

    (void)index;
    series.origin = capture->origin;
    if (!ctr_snapshot_add_series(capture->snapshot, &series))
        return ctr_fail_system(capture->error, ENOMEM);
    return 0;
}

static int add_mark(void *context, const struct ctr_mark_entry *draft)
{
    struct arena_capture *capture = context;
    struct ctr_mark_entry mark = *draft;

    mark.origin = capture->origin;
    if (!ctr_snapshot_add_mark(capture->snapshot, &mark))
        return ctr_fail_system(capture->error, ENOMEM);
    return 0;
}

static int add_loss(void *context, const struct ctr_loss *draft)
{
    struct arena_capture *capture = context;
    struct ctr_loss loss = *draft;

    loss.origin = capture->origin;
    /* An arena that has ended shows its last moment for good, so its losses never grow old. */
    if (capture->origin->state != CTR_STATE_LIVE)
        loss.until = 0;
    if (ctr_snapshot_add_loss(capture->snapshot, &loss))
        return ctr_fail_system(capture->error, ENOMEM);
    return 0;
}

static struct ctr_reading *reading_of(struct arena_capture *capture, size_t index)
{
    return &capture->snapshot->series[capture->first + index].reading;
}

static int add_sums(struct arena_capture *capture)
{
    size_t count = capture->catalog.count;
    int64_t *sums = calloc(count + 1, sizeof *sums);

    if (!sums)
        return ctr_fail_system(capture->error, ENOMEM);
    int result = ctr_catalog_sample(&capture->catalog, sums, capture->error);

    for (size_t i = 0; i < count; i++)
        reading_of(capture, i)->value = sums[i];
    free(sums);
    return result;
}

static int add_value(struct arena_capture *capture, const struct ctr_catalog_value *value)
{
    struct ctr_reading *reading = reading_of(capture, value->index);
    struct ctr_level level = {0};
    int result =
        ctr_catalog_value(&capture->catalog, value, &reading->value, &level.set_at, capture->error);

    if (result)
        return result;
    reading->level = ctr_pool_copy(&capture->snapshot->pool, &level, sizeof level);
    return reading->level ? 0 : ctr_fail_system(capture->error, ENOMEM);
}

/* Not inlined: its large frame would cost page faults to a reading of counters alone. */
__attribute__((noinline)) static int add_distribution(struct arena_capture *capture,
                                                      struct ctr_catalog_histogram *histogram)
{
    struct ctr_reading *reading = reading_of(capture, histogram->index);
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution distribution;
    struct ctr_held_slowest slowest;
    const struct ctr_filter *filter = capture->catalog.filter;
    int result = ctr_catalog_distribution(&capture->catalog, histogram, &distribution, buckets,
                                          capture->error);

    if (!result && filter && filter->slowest) {
        result = ctr_catalog_slowest(&capture->catalog, histogram, &(struct ctr_seen_spans){0},
                                     &slowest, capture->error);
        distribution.slowest = slowest.list;
    }
    if (result)
        return result;
    reading->value = ctr_distribution_count(&distribution);
    reading->distribution = ctr_distribution_copy(&capture->snapshot->pool, &distribution);
    return reading->distribution ? 0 : ctr_fail_system(capture->error, ENOMEM);
}

static void drop_absent(const struct ctr_arena *arena, struct arena_capture *capture)
{
    struct ctr_series *series = capture->snapshot->series;
    size_t kept = capture->first;

    for (size_t i = capture->first; i < capture->snapshot->series_count; i++)
        if (!ctr_arena_lacks_level(arena, &series[i], &series[i].reading))
            series[kept++] = series[i];
    capture->snapshot->series_count = kept;
}

static int add_contents(struct ctr_arena *arena, struct arena_capture *capture)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    struct ctr_catalog *catalog = &capture->catalog;
    uint64_t marks_seen = 0;
    int result = ctr_catalog_update(catalog, add_series, capture, capture->error);

    if (!result)
        result = add_sums(capture);
    for (size_t i = 0; !result && i < catalog->value_count; i++)
        result = add_value(capture, &catalog->values[i]);
    for (size_t i = 0; !result && i < catalog->histogram_count; i++)
        result = add_distribution(capture, &catalog->histograms[i]);
    if (!result && arena->map.fixed.flags & CTR_LAYOUT_RELAY)
        drop_absent(arena, capture);
    if (!result)
        result = ctr_arena_marks(arena, &marks_seen, add_mark, capture, capture->error);
    capture->origin->series_count = (int64_t)catalog->defined;
    ctr_catalog_release(catalog);
    return ctr_map_leave(outer, result, capture->error);
}

int ctr_arena_read(struct ctr_arena *arena, const struct ctr_filter *filter,
                   struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct ctr_origin draft;
    int result = ctr_arena_facts(arena, &draft, error);

    if (result)
        return result;
    struct arena_capture capture = {
        .catalog = {.map = &arena->map, .filter = filter},
        .snapshot = snapshot,
        .origin = ctr_snapshot_add_origin(snapshot, &draft),
        .first = snapshot->series_count,
        .error = error,
    };

    if (!capture.origin)
        return ctr_fail_system(error, ENOMEM);
    if (ctr_filter_wants_program(filter, capture.origin->program))
        result = add_contents(arena, &capture);
    if (!result)
        result = ctr_arena_losses(arena, draft.state, add_loss, &capture, error);
    if (result)
        ctr_snapshot_retract(snapshot, capture.origin);
    return result;
}
