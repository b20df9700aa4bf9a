/* Reads a snapshot's JSON, with its keys in any order. See ctr-snapshot(5). */
#include "common/format/json.h"
#include "common/format/input/json_record.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <string.h>

struct document {
    struct json_reader reader;
    const char *arenas, *series, *marks; /* where each array begins, once it has been seen */
    int64_t version, time, window;
    bool ours;
};

/* With no way to read them, the records are only passed over. */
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
            note_mistake(reader, key, "an array of objects");
        if (read && !reader->mistaken)
            read(reader, record);
        json_decref(record);
    } while (stream_take(stream, ','));
    return stream_take(stream, ']') ? 0 : stream_expected(stream, "',' or ']'");
}

static int read_array_once(struct json_reader *reader, const char *key, const char **start,
                           record_reader *read)
{
    if (*start)
        note_mistake(reader, key, "given only once");
    *start = reader->stream.next;
    return read_array(reader, key, read);
}

static int read_plain_value(struct document *document, const char *key)
{
    struct json_reader *reader = &document->reader;
    json_t *value = stream_value(&reader->stream);

    if (!value)
        return -EINVAL;
    if (!strcmp(key, "format"))
        document->ours =
            json_is_string(value) && !strcmp(json_string_value(value), SNAPSHOT_FORMAT);
    else if (!strcmp(key, "version"))
        document->version = json_integer_of(reader, key, value, 0);
    else if (!strcmp(key, "time"))
        document->time = json_time_of(reader, key, value);
    else if (!strcmp(key, "window"))
        document->window = json_integer_of(reader, key, value, 0);
    json_decref(value);
    return 0;
}

static int read_value(struct document *document, const char *key)
{
    struct json_reader *reader = &document->reader;
    bool array = !stream_ended(&reader->stream) && *reader->stream.next == '[';

    if (array && !strcmp(key, "series"))
        return read_array_once(reader, key, &document->series, read_series_record);
    if (array && !strcmp(key, "arenas"))
        return read_array_once(reader, key, &document->arenas, read_arena_record);
    if (array && !strcmp(key, "marks"))
        return read_array_once(reader, key, &document->marks, NULL);
    return read_plain_value(document, key);
}

static int read_member(struct document *document)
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

static int read_object(struct document *document)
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

static int check_identity(const struct document *document, struct ctr_error *error)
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

static int read_document(struct document *document, struct ctr_error *error)
{
    struct json_reader *reader = &document->reader;
    int result = read_object(document);

    /* In a directory, JSON that never claims to be ours is another's, however it breaks. */
    if (result && !strstr(reader->stream.start, SNAPSHOT_FORMAT) && !document->arenas &&
        !document->series)
        return -EMEDIUMTYPE;
    if (result || (result = check_identity(document, error)))
        return result;
    if (!stream_ended(&reader->stream))
        return stream_expected(&reader->stream, "a file holds one snapshot: end of file");
    /* A mark has its own pid, and so can join an arena only once all of those are known. */
    if ((reader->stream.next = document->marks))
        result = read_array(reader, "marks", read_mark_record);
    return reader->mistaken ? ctr_fail(error, EINVAL, "%s", reader->mistake.text) : result;
}

static int read_json(const struct input *input, struct ctr_snapshot *snapshot,
                     struct ctr_error *error)
{
    struct document document = {.reader.origins.snapshot = snapshot};

    stream_open(&document.reader.stream, input, error);
    int result = read_document(&document, error);

    if (!result && document.time > snapshot->time)
        snapshot->time = document.time;
    if (!result && document.window > 0)
        snapshot->window = document.window;
    stream_close(&document.reader.stream);
    origins_release(&document.reader.origins);
    return result;
}

static bool recognise_json(const struct input *input)
{
    const char *text = input_text(input);

    return text[strspn(text, " \t\r\n")] == '{';
}

const struct input_format json_format = {recognise_json, read_json};
