/* Turns the records of a snapshot's JSON into origins, series and marks. */
#include "common/format/input/json_record.h"

#include "common/base/memory.h"
#include "common/base/values.h"
#include "format/buckets.h"
#include "format/name.h"

#include <string.h>

void note_mistake(struct json_reader *reader, const char *key, const char *expected)
{
    if (!reader->mistaken)
        ctr_error_format(&reader->mistake, "line %zu: \"%s\" must be %s",
                         stream_line(&reader->stream, key), key, expected);
    reader->mistaken = true;
}

static bool is_absent(const json_t *json)
{
    return !json || json_is_null(json);
}

/* jq rounds the largest 64-bit integer up. */
int64_t json_integer_of(struct json_reader *reader, const char *key, const json_t *json,
                        int64_t fallback)
{
    ctr_value value;

    if (is_absent(json))
        return fallback;
    if (whole_number(json, &value))
        return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
    note_mistake(reader, key, "a whole number");
    return fallback;
}

int64_t json_time_of(struct json_reader *reader, const char *key, const json_t *json)
{
    struct ctr_error ignored;
    int64_t time;

    if (json_is_string(json) && !parse_time(json_string_value(json), &time, &ignored))
        return time;
    if (!is_absent(json))
        note_mistake(reader, key, "a time such as \"2026-12-25T09:47:40Z\"");
    return 0;
}

static int64_t get_integer(struct json_reader *reader, const json_t *record, const char *key,
                           int64_t fallback)
{
    return json_integer_of(reader, key, json_object_get(record, key), fallback);
}

static int64_t get_count(struct json_reader *reader, const json_t *record, const char *key,
                         int64_t fallback)
{
    int64_t count = get_integer(reader, record, key, fallback);

    if (count >= fallback)
        return count;
    note_mistake(reader, key, "zero or more");
    return fallback;
}

static const char *get_text(struct json_reader *reader, const json_t *record, const char *key)
{
    const json_t *json = json_object_get(record, key);

    if (json_is_string(json))
        return json_string_value(json);
    if (!is_absent(json))
        note_mistake(reader, key, "text");
    return "";
}

static const json_t *get_array(struct json_reader *reader, const json_t *record, const char *key)
{
    const json_t *json = json_object_get(record, key);

    if (!is_absent(json) && !json_is_array(json))
        note_mistake(reader, key, "an array");
    return json;
}

static struct ctr_origin named_origin(struct json_reader *reader, const json_t *record)
{
    return (struct ctr_origin){
        .arena = get_text(reader, record, "arena"),
        .program = get_text(reader, record, "program"),
        .pid = get_count(reader, record, "pid", 0),
        .uid = get_count(reader, record, "uid", CTR_UNKNOWN),
    };
}

static const char *keep_text(struct json_reader *reader, const json_t *record, const char *key)
{
    const char *text = get_text(reader, record, key);

    return must(ctr_pool_copy(&reader->origins.snapshot->pool, text, strlen(text) + 1));
}

/* The origin may be there already, if its series came first. */
void read_arena_record(struct json_reader *reader, const json_t *record)
{
    struct ctr_origin draft = named_origin(reader, record);
    struct ctr_origin *origin = origins_find(&reader->origins, &draft);
    const json_t *unpublished = json_object_get(record, "unpublished");

    origin->state = ctr_state_named(get_text(reader, record, "state"));
    origin->source = keep_text(reader, record, "source");
    origin->path = keep_text(reader, record, "path");
    origin->started = json_time_of(reader, "started", json_object_get(record, "started"));
    origin->size = get_count(reader, record, "size", 0);
    origin->stripes = get_count(reader, record, "stripes", 0);
    origin->series_count = get_count(reader, record, "series", 0);
    origin->lost = get_count(reader, record, "lost", 0);
    origin->kept = json_is_true(json_object_get(record, "kept"));
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        origin->unpublished[refusal] = get_count(reader, unpublished, ctr_refusal_name(refusal), 0);
}

void read_mark_record(struct json_reader *reader, const json_t *record)
{
    struct ctr_origin draft = named_origin(reader, record);
    struct ctr_mark_entry mark = {
        .origin = origins_find_any_pid(&reader->origins, &draft),
        .text = get_text(reader, record, "text"),
        .time = json_time_of(reader, "time", json_object_get(record, "time")),
        .pid = draft.pid,
    };

    must(ctr_snapshot_add_mark(reader->origins.snapshot, &mark));
}

static ctr_value get_value(struct json_reader *reader, const json_t *record, const char *key)
{
    ctr_value value;

    if (whole_number(json_object_get(record, key), &value))
        return value;
    note_mistake(reader, key, "a whole number");
    return 0;
}

static void *scratch(struct json_reader *reader, size_t count, size_t size)
{
    return must(ctr_pool_alloc(&reader->scratch, (count + 1) * size));
}

/* A bucket is known by its middle, since jq rounds the ends of the largest. */
static struct ctr_bucket read_bucket(struct json_reader *reader, const json_t *record)
{
    int64_t min = get_count(reader, record, "min", -1), max = get_count(reader, record, "max", -1);
    int64_t count = get_count(reader, record, "count", 0);

    if (min >= 0 && max >= min && count)
        return (struct ctr_bucket){ctr_bucket_of(min + (max - min) / 2), count};
    note_mistake(reader, "buckets", "objects with a min, a max and a count above zero");
    return (struct ctr_bucket){0, 1};
}

static void read_buckets(struct json_reader *reader, const json_t *array,
                         struct ctr_distribution *distribution)
{
    size_t count = json_array_size(array);
    struct ctr_bucket *buckets = scratch(reader, count, sizeof(*buckets));

    for (size_t i = 0; i < count; i++) {
        buckets[i] = read_bucket(reader, json_array_get(array, i));
        if (i && buckets[i].index <= buckets[i - 1].index)
            note_mistake(reader, "buckets", "in rising order");
    }
    distribution->buckets = buckets;
    distribution->bucket_count = count;
}

static const struct ctr_distribution *read_distribution(struct json_reader *reader,
                                                        const json_t *record, ctr_value count)
{
    struct ctr_distribution *distribution = scratch(reader, 0, sizeof(*distribution));
    const json_t *stats = json_object_get(record, "stats");

    *distribution = (struct ctr_distribution){
        .min = get_count(reader, stats, "min", 0),
        .max = get_count(reader, stats, "max", 0),
        .last = get_integer(reader, stats, "last", CTR_UNKNOWN),
        .open = get_integer(reader, stats, "open", 0),
        .below_floor = get_integer(reader, stats, "below_floor", 0),
        .preempted = get_integer(reader, stats, "preempted", CTR_UNKNOWN),
    };
    read_buckets(reader, get_array(reader, record, "buckets"), distribution);
    if (!is_absent(json_object_get(stats, "sum")))
        distribution->sum = get_value(reader, stats, "sum");
    else if (count && count == ctr_distribution_count(distribution))
        note_mistake(reader, "stats", "there, with a sum, where there are buckets");
    /* Quantiles are held between these two, so that they cannot be left at zero. */
    if (distribution->bucket_count && is_absent(json_object_get(stats, "max")))
        distribution->max =
            ctr_bucket_max(distribution->buckets[distribution->bucket_count - 1].index);
    return distribution;
}

static struct ctr_reading read_reading(struct json_reader *reader, const json_t *record,
                                       enum ctr_kind kind)
{
    struct ctr_reading reading = {get_value(reader, record, "value")};

    if (ctr_has_distribution(kind))
        reading.distribution = read_distribution(reader, record, reading.value);
    return reading;
}

static void read_runs(struct json_reader *reader, const json_t *array, struct ctr_series *series)
{
    size_t count = json_array_size(array);
    struct ctr_reading *runs = count ? scratch(reader, count, sizeof(*runs)) : NULL;

    for (size_t i = 0; i < count; i++)
        runs[i] = read_reading(reader, json_array_get(array, i), series->kind);
    series->runs = runs;
    series->run_count = count;
}

static void read_labels(struct json_reader *reader, json_t *object, const char **labels)
{
    const char *key;
    json_t *value;

    if (is_absent(object))
        return;
    if (!json_is_object(object) || json_object_size(object) > CTR_MAX_LABELS) {
        note_mistake(reader, "labels", "an object of at most 16 keys");
        return;
    }
    json_object_foreach(object, key, value)
    {
        if (!*key || !json_is_string(value))
            note_mistake(reader, "labels", "keys with text for values");
        *labels++ = key;
        *labels++ = json_string_value(value);
    }
}

void read_series_record(struct json_reader *reader, const json_t *record)
{
    char name[CTR_MAX_NAME + 1];
    const char *labels[2 * CTR_MAX_LABELS + 1] = {NULL};
    struct ctr_origin draft = named_origin(reader, record);
    struct ctr_series series = {
        .origin = origins_find(&reader->origins, &draft),
        .name = name,
        .labels = labels,
        .category = get_text(reader, record, "category"),
        .title = get_text(reader, record, "title"),
        .help = get_text(reader, record, "help"),
        .kind = ctr_kind_named(get_text(reader, record, "kind")),
    };

    if (!ctr_fold_name(name, NULL, get_text(reader, record, "name"), NULL))
        note_mistake(reader, "name", "a name of at most 255 bytes");
    if (!series.kind)
        note_mistake(reader, "kind", "counter, gauge, histogram or timer");
    read_labels(reader, json_object_get(record, "labels"), labels);
    series.reading = read_reading(reader, record, series.kind);
    read_runs(reader, get_array(reader, record, "runs"), &series);
    if (!reader->mistaken)
        must(ctr_snapshot_add_series(reader->origins.snapshot, &series));
    ctr_pool_release(&reader->scratch);
}
