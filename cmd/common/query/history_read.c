/* Reads a history's compact form. */
#include "common/base/memory.h"
#include "common/format/input/input.h"
#include "common/query/history.h"
#include "format/buckets.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <jansson.h>

/* Where the numbers of a change stand in its array. */
enum { LEVEL_RISE, LEVEL_SET_AT, LEVEL_BELOW, LEVEL_ABOVE };
enum {
    SUM_RISE,
    NEW_MIN,
    NEW_MAX,
    NEW_LAST,
    NEW_OPEN,
    NEW_BELOW_FLOOR,
    NEW_PREEMPTED,
    FIRST_BUCKET
};

static int64_t number_at(const json_t *array, size_t index)
{
    return json_integer_value(json_array_get(array, index));
}

static void apply_to_scalar(struct ctr_pool *pool, struct ctr_reading *reading,
                            const json_t *change)
{
    bool has_level = json_is_array(change);

    reading->value = ctr_value_add(reading->value, has_level ? number_at(change, LEVEL_RISE)
                                                             : json_integer_value(change));
    reading->level = NULL;
    if (!has_level)
        return;
    struct ctr_level level = {
        .min = ctr_value_subtract(reading->value, number_at(change, LEVEL_BELOW)),
        .max = ctr_value_add(reading->value, number_at(change, LEVEL_ABOVE)),
        .has_extremes = json_array_size(change) > LEVEL_ABOVE,
        .set_at = number_at(change, LEVEL_SET_AT),
    };

    reading->level = must(ctr_pool_copy(pool, &level, sizeof(level)));
}

/* Returns false if the change makes no sense. */
static bool apply_to_distribution(struct ctr_pool *pool, struct ctr_reading *reading,
                                  const json_t *change)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution rise = {buckets, .sum = number_at(change, SUM_RISE)};

    if (!json_is_array(change)) {
        reading->distribution = must(ctr_distribution_copy(pool, reading->distribution));
        return true;
    }
    for (size_t i = FIRST_BUCKET; i < json_array_size(change); i += 2) {
        int64_t index = number_at(change, i), count = number_at(change, i + 1);
        int64_t least = rise.bucket_count ? buckets[rise.bucket_count - 1].index + 1 : 0;

        if (index < least || index >= CTR_BUCKETS || count <= 0)
            return false;
        buckets[rise.bucket_count++] = (struct ctr_bucket){(unsigned)index, count};
    }
    struct ctr_distribution *total = must(ctr_distribution_add(pool, reading->distribution, &rise));

    total->min = number_at(change, NEW_MIN);
    total->max = number_at(change, NEW_MAX);
    total->last = number_at(change, NEW_LAST);
    total->open = number_at(change, NEW_OPEN);
    total->below_floor = number_at(change, NEW_BELOW_FLOOR);
    total->preempted = number_at(change, NEW_PREEMPTED);
    *reading = (struct ctr_reading){ctr_distribution_count(total), total};
    return true;
}

/* The sample starts as the one before. Its readings get memory of their own as they change. */
static bool apply_changes(struct ctr_snapshot *totals, const json_t *changes)
{
    if (!json_is_array(changes) || json_array_size(changes) != totals->series_count)
        return false;
    for (size_t i = 0; i < totals->series_count; i++) {
        struct ctr_series *series = &totals->series[i];
        const json_t *change = json_array_get(changes, i);

        if (json_is_null(change))
            series->origin = NULL;
        else if (!series->reading.distribution)
            apply_to_scalar(&totals->pool, &series->reading, change);
        else if (!apply_to_distribution(&totals->pool, &series->reading, change))
            return false;
    }
    ctr_snapshot_drop(totals);
    return true;
}

static int read_changes(struct history_reader *reader, const char *line, size_t length,
                        struct ctr_error *error)
{
    json_t *record = json_loadb(line, length, 0, NULL);
    struct history_sample *sample = &reader->sample;

    ctr_snapshot_release(&reader->previous);
    reader->previous = sample->totals;
    reader->previous.mark_count = 0;
    *sample = (struct history_sample){
        .totals.time = json_integer_value(json_object_get(record, "time")),
        .elapsed = json_integer_value(json_object_get(record, "elapsed")),
        .gap = json_is_true(json_object_get(record, "gap")),
    };
    reader->awaits_snapshot = json_is_true(json_object_get(record, "snapshot"));
    must_succeed(ctr_snapshot_borrow(&sample->totals, &reader->previous));
    bool sound = apply_changes(&sample->totals, json_object_get(record, "changes"));

    json_decref(record);
    return sound ? 0 : ctr_fail(error, EPROTO, "the answer is not a history");
}

static int read_rest(struct history_reader *reader, const char *line, size_t length,
                     struct ctr_error *error)
{
    struct input input = {.path = "countd", .bytes = line, .size = length, .fd = -1};
    struct ctr_snapshot *totals = &reader->sample.totals, rest = {0};
    int result = json_format.read(&input, &rest, error);

    reader->awaits_snapshot = false;
    if (!result) {
        /* The new origins say all that there is to say, and merging would add the old to them. */
        ctr_each_origin(origin, totals)
            ctr_origin_keep_identity(origin);
        must_succeed(ctr_snapshot_borrow(totals, &rest));
        must_succeed(ctr_snapshot_copy_warnings(totals, &rest));
        must_succeed(ctr_snapshot_merge(totals, CTR_BY_PROGRAM_AND_USER));
    }
    /* Later samples go on pointing to these series' names. */
    if (rest.series_count)
        ctr_pool_adopt(&reader->text, &rest.pool);
    ctr_snapshot_release(&rest);
    return result ? -EPROTO : 0;
}

int history_read_line(struct history_reader *reader, const char *line, size_t length,
                      struct ctr_error *error)
{
    int result = reader->awaits_snapshot ? read_rest(reader, line, length, error)
                                         : read_changes(reader, line, length, error);

    return result ? result : !reader->awaits_snapshot;
}

void history_reader_release(struct history_reader *reader)
{
    ctr_snapshot_release(&reader->sample.totals);
    ctr_snapshot_release(&reader->previous);
    ctr_pool_release(&reader->text);
}
