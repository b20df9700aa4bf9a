/* Reads a snapshot's JSON, with its keys in any order. See ctr-snapshot(5). */
#include "common/format/json.h"
#include "common/base/memory.h"
#include "common/format/input/json_record.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

struct json_document {
    struct json_reader reader;
    const char *arenas, *series, *marks, *warnings, *losses; /* where each array begins, if seen */
    const struct ctr_origin *previous; /* the snapshot's last, before this document's */
    int64_t version, time, window, since;
    bool ours; /* it has our "format" */
};

/* If read is NULL, the records are checked and passed over. */
static int read_array(struct json_reader *reader, const char *key, record_reader *read)
{
    struct json_stream *stream = &reader->stream;

    if (!stream_take(stream, '['))
        return stream_expected(stream, "'['");
    if (stream_take(stream, ']'))
        return 0;
    do {
        json_t *record = stream_value(stream);

        if (!record)
            return -EINVAL;
        if (!json_is_object(record))
            note_mistake(stream, key, "an array of objects");
        if (read && !stream->mistaken)
            read(reader, record);
        json_decref(record);
    } while (stream_take(stream, ','));
    return stream_take(stream, ']') ? 0 : stream_expected(stream, "',' or ']'");
}

static int read_array_once(struct json_reader *reader, const char *key, const char **start,
                           record_reader *read)
{
    if (*start)
        note_mistake(&reader->stream, key, "given only once");
    *start = reader->stream.next;
    return read_array(reader, key, read);
}

static int read_plain_value(struct json_document *document, const char *key)
{
    struct json_stream *stream = &document->reader.stream;
    json_t *value = stream_value(stream);

    if (!value)
        return -EINVAL;
    json_t *member = must(json_pack("{so}", key, value));

    if (!strcmp(key, "format"))
        document->ours =
            json_is_string(value) && !strcmp(json_string_value(value), SNAPSHOT_FORMAT);
    document->version = get_integer(stream, member, "version", document->version);
    document->window = get_integer(stream, member, "window", document->window);
    if (has_field(member, "time"))
        document->time = get_time(stream, member, "time");
    if (has_field(member, "since"))
        document->since = get_time(stream, member, "since");
    json_decref(member);
    return 0;
}

static int read_value(struct json_document *document, const char *key)
{
    struct json_reader *reader = &document->reader;
    bool array = !stream_ended(&reader->stream) && *reader->stream.next == '[';

    if (array && !strcmp(key, "series"))
        return read_array_once(reader, key, &document->series, read_series_record);
    if (array && !strcmp(key, "arenas"))
        return read_array_once(reader, key, &document->arenas, read_arena_record);
    if (array && !strcmp(key, "marks"))
        return read_array_once(reader, key, &document->marks, NULL);
    if (array && !strcmp(key, "warnings"))
        return read_array_once(reader, key, &document->warnings, read_warning_record);
    if (array && !strcmp(key, "losses"))
        return read_array_once(reader, key, &document->losses, read_loss_record);
    return read_plain_value(document, key);
}

static int read_member(struct json_document *document)
{
    struct json_stream *stream = &document->reader.stream;

    if (stream_ended(stream) || *stream->next != '"')
        return stream_expected(stream, "a key in quotes");
    json_t *key = stream_value(stream);

    if (!key)
        return -EINVAL;
    int result = stream_take(stream, ':') ? read_value(document, json_string_value(key))
                                          : stream_expected(stream, "':'");

    json_decref(key);
    return result;
}

static int read_object(struct json_document *document)
{
    struct json_stream *stream = &document->reader.stream;

    if (!stream_take(stream, '{'))
        return stream_expected(stream, "'{'");
    if (stream_take(stream, '}'))
        return 0;
    do {
        int result = read_member(document);

        if (result)
            return result;
    } while (stream_take(stream, ','));
    return stream_take(stream, '}') ? 0 : stream_expected(stream, "',' or '}'");
}

static int check_identity(const struct json_document *document, struct ctr_error *error)
{
    if (!document->ours)
        return ctr_fail(error, EMEDIUMTYPE, "JSON, but with no \"format\": \"%s\"",
                        SNAPSHOT_FORMAT);
    if (document->version > SNAPSHOT_VERSION)
        return ctr_fail(error, ENOTSUP, "a snapshot of version %jd; this release reads version %d",
                        (intmax_t)document->version, SNAPSHOT_VERSION);
    if (document->version < 1)
        return ctr_fail(error, EINVAL, "the snapshot has no \"version\" number");
    if (!document->series)
        return ctr_fail(error, EINVAL, "the snapshot has no \"series\" array");
    return 0;
}

/*
 * A snapshot with no "losses" has them as the sentences of warnings. One with none of those either
 * may still have them in its arenas' counters.
 */
static int infer_losses(struct json_document *document)
{
    struct json_reader *reader = &document->reader;
    struct ctr_snapshot *snapshot = reader->records.snapshot;
    const struct ctr_origin *origin =
        document->previous ? document->previous->next : snapshot->origins;
    size_t known = snapshot->loss_count;
    int result = 0;

    if (document->warnings) {
        reader->stream.next = document->warnings;
        result = read_array(reader, "warnings", read_warning_as_loss);
    }
    if (snapshot->loss_count > known)
        return result;
    for (; origin; origin = origin->next)
        must_succeed(ctr_snapshot_add_origin_losses(snapshot, origin));
    return result;
}

static int read_document(struct json_document *document, struct ctr_error *error)
{
    struct json_reader *reader = &document->reader;
    int result = read_object(document);

    /* In a directory, JSON that never claims to be ours is another's, however it breaks. */
    if (result && !strstr(reader->stream.start, SNAPSHOT_FORMAT) && !document->arenas &&
        !document->series)
        return -EMEDIUMTYPE;
    if (!result)
        result = check_identity(document, error);
    if (result)
        return result;
    if (!stream_ended(&reader->stream))
        return stream_expected(&reader->stream, "a file holds one snapshot: end of file");
    /* A mark has its own pid, and so can join an arena only once all of those are known. */
    if (document->marks) {
        reader->stream.next = document->marks;
        result = read_array(reader, "marks", read_mark_record);
    }
    if (!result && !document->losses)
        result = infer_losses(document);
    if (reader->stream.mistaken)
        return ctr_fail(error, EINVAL, "%s", reader->stream.mistake.text);
    return result;
}

static int read_json(const struct input *input, struct ctr_snapshot *snapshot,
                     struct ctr_error *error)
{
    struct json_document document = {.reader.records.snapshot = snapshot,
                                     .previous = snapshot->last_origin};

    stream_open(&document.reader.stream, input, error);
    int result = read_document(&document, error);

    if (!result) {
        snapshot->time = MAX(snapshot->time, document.time);
        if (document.window > 0)
            snapshot->window = document.window;
        if (document.since)
            snapshot->since = document.since;
    }
    stream_close(&document.reader.stream);
    records_end(&document.reader.records, input->path);
    return result;
}

static bool recognise_json(const struct input *input)
{
    const char *text = input_text(input);

    return text[strspn(text, " \t\r\n")] == '{';
}

const struct input_format json_format = {recognise_json, read_json};
