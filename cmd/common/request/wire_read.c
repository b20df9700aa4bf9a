/* Reads an answer, and the steps of a history. */
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/input/json_stream.h"
#include "common/request/wire.h"
#include "format/buckets.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct history_reader {
    struct history_sample sample; /* the latest, sorted */
    struct ctr_snapshot previous; /* the one before that */
    bool awaits_snapshot;
    struct ctr_pool text; /* what the series of every sample point to */
};

/* Where the numbers of a change stand in its array. */
enum { LEVEL_RISE, LEVEL_SET_AT, LEVEL_BELOW, LEVEL_ABOVE, LEVEL_MEAN, LEVEL_ABSENCE };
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

/* One element of "changes". A plain number is a list of one, and null is an empty list. */
struct listed_change {
    int64_t *items;
    size_t count, capacity;
};

static int64_t number_at(const struct listed_change *change, size_t index)
{
    return index < change->count ? change->items[index] : 0;
}

static void apply_to_scalar(struct ctr_pool *pool, struct ctr_reading *reading,
                            const struct listed_change *change, bool is_value)
{
    reading->value = ctr_value_add(reading->value, number_at(change, LEVEL_RISE));
    reading->level = NULL;
    if (change->count <= LEVEL_SET_AT)
        return;
    struct ctr_level level = {
        .min = ctr_value_subtract(reading->value, number_at(change, LEVEL_BELOW)),
        .max = ctr_value_add(reading->value, number_at(change, LEVEL_ABOVE)),
        .has_extremes = change->count > LEVEL_ABOVE,
        .set_at = number_at(change, LEVEL_SET_AT),
    };

    if (change->count > LEVEL_ABSENCE) {
        ctr_value least = level.min;
        int64_t absence = number_at(change, LEVEL_ABSENCE);

        if (absence >= 0 && absence < CTR_BILLION &&
            (is_value || !__builtin_mul_overflow(least, CTR_BILLION, &least))) {
            level.mean = ctr_value_add(least, number_at(change, LEVEL_MEAN));
            level.presence = CTR_BILLION - absence;
        }
    }
    reading->level = must(ctr_pool_copy(pool, &level, sizeof(level)));
}

/* Returns false if the change makes no sense. */
static bool apply_to_distribution(struct ctr_pool *pool, struct ctr_reading *reading,
                                  const struct listed_change *change)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution rise = {buckets, .sum = number_at(change, SUM_RISE)};

    if (change->count <= NEW_MIN) {
        reading->distribution = must(ctr_distribution_copy(pool, reading->distribution));
        return true;
    }
    for (size_t i = FIRST_BUCKET; i < change->count; i += 2) {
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

/* Not by jansson, which would allocate for each of a history's millions of numbers. */
static bool take_integer(struct json_stream *stream, int64_t *number)
{
    char *end;

    *number = strtoll(stream->next, &end, 10);
    if (end == stream->next)
        return false;
    stream->next = end;
    return true;
}

/* Passes over the next value. Returns whether it is of that type. */
static bool take_other(struct json_stream *stream, json_type type)
{
    json_t *value = stream_value(stream);
    bool matches = value && json_typeof(value) == type;

    json_decref(value);
    return matches;
}

static bool take_change(struct json_stream *stream, struct listed_change *change)
{
    bool is_array = stream_take(stream, '[');
    int64_t number;

    change->count = 0;
    do {
        if (!take_integer(stream, &number))
            return !is_array && take_other(stream, JSON_NULL);
        APPEND(change, number);
    } while (is_array && stream_take(stream, ','));
    return !is_array || stream_take(stream, ']');
}

/* The sample starts as the one before. Its readings get memory of their own as they change. */
static bool take_changes(struct json_stream *stream, struct ctr_snapshot *totals)
{
    struct listed_change change = {0};
    bool sound = stream_take(stream, '['), any_gone = false;

    for (size_t i = 0; sound && i < totals->series_count; i++) {
        struct ctr_series *series = &totals->series[i];

        sound = (i == 0 || stream_take(stream, ',')) && take_change(stream, &change);
        if (!sound || !change.count) {
            series->origin = NULL;
            any_gone = true;
        } else if (series->reading.distribution) {
            sound = apply_to_distribution(&totals->pool, &series->reading, &change);
        } else {
            apply_to_scalar(&totals->pool, &series->reading, &change, series->is_value);
        }
    }
    if (any_gone)
        ctr_snapshot_drop(totals);
    free(change.items);
    return sound && stream_take(stream, ']');
}

/* A key that a later release may add is passed over. */
static bool take_member(struct json_stream *stream, const char *key, struct history_reader *reader)
{
    if (!strcmp(key, "changes"))
        return take_changes(stream, &reader->sample.totals);
    if (!strcmp(key, "time"))
        return take_integer(stream, &reader->sample.totals.time);
    if (!strcmp(key, "elapsed"))
        return take_integer(stream, &reader->sample.elapsed);
    bool is_true = take_other(stream, JSON_TRUE);

    if (!strcmp(key, "gap"))
        reader->sample.gap = is_true;
    if (!strcmp(key, "snapshot"))
        reader->awaits_snapshot = is_true;
    return true;
}

static bool take_record(struct json_stream *stream, struct history_reader *reader)
{
    bool sound = stream_take(stream, '{'), has_changes = false;

    while (sound) {
        json_t *key = stream_value(stream);

        sound = json_is_string(key) && stream_take(stream, ':') &&
                take_member(stream, json_string_value(key), reader);
        if (sound && !strcmp(json_string_value(key), "changes"))
            has_changes = true;
        json_decref(key);
        if (!stream_take(stream, ','))
            break;
    }
    return sound && has_changes && stream_take(stream, '}');
}

static int read_changes(struct history_reader *reader, const struct input *line,
                        struct ctr_error *error)
{
    /* Not by stream_open(), which would put long numbers in quotes for jansson's sake. */
    struct json_stream stream = {line->bytes, line->bytes, line->bytes + line->size,
                                 .error = error};

    ctr_snapshot_release(&reader->previous);
    reader->previous = reader->sample.totals;
    reader->previous.mark_count = 0;
    reader->sample = (struct history_sample){0};
    must_succeed(ctr_snapshot_borrow(&reader->sample.totals, &reader->previous));
    return take_record(&stream, reader) ? 0
                                        : ctr_fail(error, EPROTO, "the answer is not a history");
}

static int read_rest(struct history_reader *reader, const struct input *line,
                     struct ctr_error *error)
{
    struct ctr_snapshot *totals = &reader->sample.totals, rest = {0};
    int result = json_format.read(line, &rest, error);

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

static void read_coverage(const char *numbers, struct coverage *coverage)
{
    int64_t *members[] = {&coverage->since,    &coverage->until,     &coverage->length,
                          &coverage->asked,    &coverage->unsampled, &coverage->history_begins,
                          &coverage->interval, &coverage->step};

    for (size_t i = 0; i < LENGTH(members); i++) {
        char *end;

        *members[i] = strtoll(numbers, &end, 10);
        numbers = end;
    }
}

/* *latest is the range that the lines are about: NULL at first, then the answer or an earlier one.
 */
static int read_named_line(struct input line, struct answer *answer, struct answer **latest,
                           struct ctr_error *error)
{
    size_t length = strcspn(line.bytes, " ");

    if (!strncmp(line.bytes, "range ", length + 1)) {
        if (*latest)
            APPEND(&answer->earlier, (struct answer){0});
        *latest = *latest ? &answer->earlier.items[answer->earlier.count - 1] : answer;
        read_coverage(line.bytes + length, &(*latest)->coverage);
        return 0;
    }
    for (enum answer_part part = 0; *latest && part < ALL_ANSWER_PARTS; part++) {
        if (strlen(answer_part_names[part]) != length ||
            strncmp(line.bytes, answer_part_names[part], length) != 0)
            continue;
        line.bytes += length;
        line.size -= length;
        return json_format.read(&line, answer_part(*latest, part), error) ? -EPROTO : 0;
    }
    return ctr_fail(error, EPROTO, "the answer has a line that makes no sense");
}

int answer_read(FILE *file, struct answer *answer, sample_taker *take, void *context,
                struct ctr_error *error)
{
    struct history_reader reader = {0};
    struct answer *latest = NULL;
    size_t capacity = 0;
    char *bytes = NULL;
    int result = 0;

    for (ssize_t size; !result && (size = getline(&bytes, &capacity, file)) > 0;) {
        struct input line = {.path = "countd", .bytes = bytes, .size = size, .fd = -1};

        if (*bytes == '\n')
            break;
        if (*bytes != '{') {
            result = read_named_line(line, answer, &latest, error);
            continue;
        }
        if (reader.awaits_snapshot)
            result = read_rest(&reader, &line, error);
        else
            result = read_changes(&reader, &line, error);
        if (!result && !reader.awaits_snapshot)
            take(context, &reader.previous, &reader.sample);
    }
    if (!result && !latest)
        result = ctr_fail(error, EPROTO, "the answer is empty");
    free(bytes);
    ctr_snapshot_release(&reader.sample.totals);
    ctr_snapshot_release(&reader.previous);
    ctr_pool_release(&reader.text);
    return result;
}
