/* Turns the records of a snapshot's JSON into origins, series and marks. */
#include "common/format/input/json_record.h"

#include "common/base/memory.h"
#include "common/format/json.h"
#include "common/format/loss.h"
#include "format/buckets.h"
#include "format/name.h"

#include <string.h>

static struct ctr_origin named_origin(struct json_stream *stream, const json_t *record)
{
    return (struct ctr_origin){
        .arena = get_string(stream, record, "arena"),
        .program = get_string(stream, record, "program"),
        .pid = get_count(stream, record, "pid", 0),
        .uid = get_count(stream, record, "uid", CTR_UNKNOWN),
    };
}

/* The origin may be there already, if its series came first. */
void read_arena_record(struct json_reader *reader, const json_t *record)
{
    struct json_stream *stream = &reader->stream;
    struct ctr_origin draft = named_origin(stream, record);
    struct ctr_origin *origin = records_origin(&reader->records, &draft);
    struct ctr_pool *pool = &reader->records.snapshot->pool;
    const json_t *unpublished = json_object_get(record, "unpublished");
    const json_t *ending = json_object_get(record, "ending");

    origin->state = ctr_state_named(get_string(stream, record, "state"));
    origin->source = pool_strdup(pool, get_string(stream, record, "source"));
    origin->path = pool_strdup(pool, get_string(stream, record, "path"));
    origin->started = get_time(stream, record, "started");
    origin->size = get_count(stream, record, "size", 0);
    origin->stripes = get_count(stream, record, "stripes", 0);
    origin->series_count = get_count(stream, record, "series", 0);
    origin->lost = get_count(stream, record, "lost", 0);
    origin->kept = get_flag(record, "kept");
    origin->lasting = get_flag(record, "lasting");
    origin->ending.type = get_choice(stream, ending, "how", json_endings);
    origin->ending.code = (int)get_count(stream, ending, "code", 0);
    origin->not_counted = get_count(stream, record, "not_counted", 0);
    origin->live_processes = get_count(stream, record, "live_processes", 0);
    origin->dead_processes = get_count(stream, record, "dead_processes", 0);
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        origin->unpublished[refusal] = get_count(stream, unpublished, ctr_refusal_name(refusal), 0);
}

void read_mark_record(struct json_reader *reader, const json_t *record)
{
    struct json_stream *stream = &reader->stream;
    struct ctr_origin draft = named_origin(stream, record);
    struct ctr_mark_entry mark = {
        .origin = records_origin_of_any_pid(&reader->records, &draft),
        .text = get_string(stream, record, "text"),
        .time = get_time(stream, record, "time"),
        .pid = draft.pid,
        .type = get_choice(stream, record, "event", json_mark_events),
    };

    must(ctr_snapshot_add_mark(reader->records.snapshot, &mark));
}

void read_warning_record(struct json_reader *reader, const json_t *record)
{
    const char *text = get_string(&reader->stream, record, "text");

    if (!get_flag(record, "incomplete"))
        must_succeed(ctr_snapshot_warn(reader->records.snapshot, "%s", text));
}

void read_warning_as_loss(struct json_reader *reader, const json_t *record)
{
    struct ctr_loss loss = {CTR_LOSS_OTHER, .detail = get_string(&reader->stream, record, "text")};

    if (get_flag(record, "incomplete"))
        must_succeed(ctr_snapshot_add_loss(reader->records.snapshot, &loss));
}

void read_loss_record(struct json_reader *reader, const json_t *record)
{
    struct json_stream *stream = &reader->stream;
    const char *cause = get_string(stream, record, "cause");
    struct ctr_loss loss = {
        .cause = loss_cause_named(cause),
        .program = get_string(stream, record, "program"),
        .arena = get_string(stream, record, "arena"),
        .pid = get_count(stream, record, "pid", 0),
        .name = get_string(stream, record, "name"),
        .and_others = get_flag(record, "and_others"),
        .since = get_time(stream, record, "since"),
        .until = get_time(stream, record, "until"),
        .count = get_count(stream, record, "count", 0),
        .detail = get_string(stream, record, "detail"),
    };

    /* A cause that a later release adds is a loss all the same. */
    if (loss.cause == CTR_LOSS_OTHER)
        loss.detail = has_field(record, "text") ? get_string(stream, record, "text") : "a loss";
    must_succeed(ctr_snapshot_add_loss(reader->records.snapshot, &loss));
}

static void *scratch(struct json_reader *reader, size_t count, size_t size)
{
    return must(ctr_pool_alloc(&reader->scratch, (count + 1) * size));
}

/* A bucket is known by its middle, since jq rounds the ends of the largest. */
static struct ctr_bucket read_bucket(struct json_stream *stream, const json_t *record)
{
    int64_t min = get_count(stream, record, "min", -1), max = get_count(stream, record, "max", -1);
    int64_t count = get_count(stream, record, "count", 0);

    if (min >= 0 && max >= min && count)
        return (struct ctr_bucket){ctr_bucket_of(min + (max - min) / 2), count};
    note_mistake(stream, "buckets", "objects with a min, a max and a count above zero");
    return (struct ctr_bucket){0, 1};
}

static void read_buckets(struct json_reader *reader, const json_t *array,
                         struct ctr_distribution *distribution)
{
    struct json_stream *stream = &reader->stream;
    size_t count = json_array_size(array);
    struct ctr_bucket *buckets = scratch(reader, count, sizeof(*buckets));

    for (size_t i = 0; i < count; i++) {
        buckets[i] = read_bucket(stream, json_array_get(array, i));
        if (i && buckets[i].index <= buckets[i - 1].index)
            note_mistake(stream, "buckets", "in rising order");
    }
    distribution->buckets = buckets;
    distribution->bucket_count = count;
}

static struct ctr_slowest read_slowest(struct json_reader *reader, const json_t *array)
{
    struct json_stream *stream = &reader->stream;
    struct ctr_slowest list = {0};

    if (json_array_size(array))
        list.spans = scratch(reader, CTR_SLOWEST_PLACES, sizeof(*list.spans));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *record = json_array_get(array, i);
        struct ctr_slow_span span = {
            .time = get_time(stream, record, "time"),
            .duration = get_count(stream, record, "duration", -1),
            .pid = get_count(stream, record, "pid", 0),
            .tid = get_count(stream, record, "tid", 0),
            .note = get_string(stream, record, "note"),
        };

        if (span.duration < 0 || !span.time)
            note_mistake(stream, "slowest", "objects with a duration and a time");
        ctr_slowest_insert(&list, CTR_SLOWEST_PLACES, &span);
    }
    return list;
}

static const struct ctr_distribution *read_distribution(struct json_reader *reader,
                                                        const json_t *record, ctr_value count)
{
    struct json_stream *stream = &reader->stream;
    struct ctr_distribution *distribution = scratch(reader, 1, sizeof(*distribution));
    const json_t *stats = json_object_get(record, "stats");

    *distribution = (struct ctr_distribution){
        .min = get_count(stream, stats, "min", 0),
        .max = get_count(stream, stats, "max", 0),
        .last = get_integer(stream, stats, "last", CTR_UNKNOWN),
        .open = get_integer(stream, stats, "open", 0),
        .below_floor = get_integer(stream, stats, "below_floor", 0),
        .preempted = get_integer(stream, stats, "preempted", CTR_UNKNOWN),
        .slowest = read_slowest(reader, get_array(stream, record, "slowest")),
        .hung = get_count(stream, record, "hung", 0),
        .hung_for = get_count(stream, record, "hung_for", 0),
    };
    read_buckets(reader, get_array(stream, record, "buckets"), distribution);
    if (has_field(stats, "sum"))
        distribution->sum = get_value(stream, stats, "sum");
    else if (count && count == ctr_distribution_count(distribution))
        note_mistake(stream, "stats", "there, with a sum, where there are buckets");
    /* No quantile is above the max, so one that was left at 0 would make them all 0. */
    if (distribution->bucket_count && !has_field(stats, "max"))
        distribution->max =
            ctr_bucket_max(distribution->buckets[distribution->bucket_count - 1].index);
    return distribution;
}

static struct ctr_reading read_gauge(struct json_reader *reader, const json_t *record,
                                     bool is_value)
{
    struct json_stream *stream = &reader->stream;
    const json_t *stats = json_object_get(record, "stats");
    __typeof__(get_value) *get_number = is_value ? get_billionths : get_value;
    struct ctr_reading reading = {get_number(stream, record, is_value ? "real" : "value")};
    struct ctr_level level = {.has_extremes = has_field(stats, "min") && has_field(stats, "max")};

    if (is_value)
        level.set_at = get_time(stream, record, "set_at");
    if (level.has_extremes) {
        level.min = get_number(stream, stats, "min");
        level.max = get_number(stream, stats, "max");
    }
    if (level.has_extremes && has_field(stats, "mean")) {
        ctr_value presence = CTR_BILLION;

        if (has_field(stats, "presence"))
            presence = get_billionths(stream, stats, "presence");
        if (presence <= 0 || presence > CTR_BILLION)
            note_mistake(stream, "presence", "above 0, and at most 1");
        level.presence = (int64_t)presence;
        level.mean = get_billionths(stream, stats, "mean");
    }
    if (is_value || level.has_extremes)
        reading.level = must(ctr_pool_copy(&reader->scratch, &level, sizeof(level)));
    return reading;
}

static struct ctr_reading read_reading(struct json_reader *reader, const json_t *record,
                                       const struct ctr_series *series)
{
    if (series->kind == CTR_KIND_GAUGE)
        return read_gauge(reader, record, series->is_value);
    struct ctr_reading reading = {get_value(&reader->stream, record, "value")};

    if (ctr_has_distribution(series->kind))
        reading.distribution = read_distribution(reader, record, reading.value);
    return reading;
}

static void read_runs(struct json_reader *reader, const json_t *array, struct ctr_series *series)
{
    size_t count = json_array_size(array);
    struct ctr_reading *runs = count ? scratch(reader, count, sizeof(*runs)) : NULL;

    for (size_t i = 0; i < count; i++)
        runs[i] = read_reading(reader, json_array_get(array, i), series);
    series->runs = runs;
    series->run_count = count;
}

static void read_labels(struct json_stream *stream, json_t *object, const char **labels)
{
    const char *key;
    json_t *value;

    if (!object || json_is_null(object))
        return;
    if (!json_is_object(object) || json_object_size(object) > CTR_MAX_LABELS) {
        note_mistake(stream, "labels", "an object of at most 16 keys");
        return;
    }
    json_object_foreach(object, key, value)
    {
        if (!*key || !json_is_string(value))
            note_mistake(stream, "labels", "keys with text for values");
        *labels++ = key;
        *labels++ = json_string_value(value);
    }
}

void read_series_record(struct json_reader *reader, const json_t *record)
{
    struct json_stream *stream = &reader->stream;
    const char *kind = get_string(stream, record, "kind");
    char name[CTR_MAX_NAME + 1] = "";
    const char *labels[2 * CTR_MAX_LABELS + 1] = {NULL};
    struct ctr_origin draft = named_origin(stream, record);
    struct ctr_series series = {
        .origin = records_origin(&reader->records, &draft),
        .name = name,
        .labels = labels,
        .category = get_string(stream, record, "category"),
        .title = get_string(stream, record, "title"),
        .help = get_string(stream, record, "help"),
        .kind = ctr_kind_named(kind),
    };

    if (!ctr_fold_name(name, NULL, get_string(stream, record, "name"), NULL))
        note_mistake(stream, "name", "a name of at most 255 bytes");
    if (!*kind)
        note_mistake(stream, "kind", "counter, gauge, histogram or timer");
    if (!series.kind) {
        records_leave_out(&reader->records, name, kind);
        return;
    }
    read_labels(stream, json_object_get(record, "labels"), labels);
    series.is_value = series.kind == CTR_KIND_GAUGE && has_field(record, "real");
    if (series.kind == CTR_KIND_GAUGE && has_field(record, "infinite")) {
        series.is_value = true;
        series.is_derived = true;
        series.reading.value =
            get_integer(stream, record, "infinite", 1) < 0 ? -CTR_VALUE_MAX : CTR_VALUE_MAX;
    } else {
        series.reading = read_reading(reader, record, &series);
    }
    read_runs(reader, get_array(stream, record, "runs"), &series);
    if (!stream->mistaken)
        must(ctr_snapshot_add_series(reader->records.snapshot, &series));
    ctr_pool_release(&reader->scratch);
}
