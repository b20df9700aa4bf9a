/* Checks the types of JSON's values, and reads its numbers exactly. */
#include "common/format/input/json_field.h"

#include "common/base/times.h"
#include "common/base/values.h"

#include <strings.h>
#include <sys/param.h>

void note_mistake(struct json_stream *stream, const char *key, const char *expected)
{
    if (!stream->mistaken)
        ctr_error_format(&stream->mistake, "line %zu: \"%s\" must be %s", stream_line(stream, key),
                         key, expected);
    stream->mistaken = true;
}

static const json_t *find_field(const json_t *object, const char *key)
{
    const json_t *json = json_object_get(object, key);

    return json_is_null(json) ? NULL : json;
}

bool has_field(const json_t *object, const char *key)
{
    return find_field(object, key) != NULL;
}

static ctr_value whole_number(struct json_stream *stream, const json_t *json, const char *key)
{
    ctr_value value;

    if (json_is_integer(json))
        return json_integer_value(json);
    if (json_is_string(json) && decimal_whole(json_string_value(json), &value))
        return value;
    note_mistake(stream, key, "a whole number");
    return 0;
}

ctr_value get_value(struct json_stream *stream, const json_t *object, const char *key)
{
    return whole_number(stream, find_field(object, key), key);
}

ctr_value get_billionths(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);
    ctr_value value;

    if (json_is_integer(json) &&
        !__builtin_mul_overflow(json_integer_value(json), CTR_BILLION, &value))
        return value;
    if (json_is_string(json) && decimal_billionths(json_string_value(json), &value))
        return value;
    note_mistake(stream, key, "a number");
    return 0;
}

int64_t get_integer(struct json_stream *stream, const json_t *object, const char *key,
                    int64_t fallback)
{
    const json_t *json = find_field(object, key);

    if (!json)
        return fallback;
    ctr_value value = whole_number(stream, json, key);

    /* jq rounds the largest 64-bit integer up. */
    return (int64_t)MAX(INT64_MIN, MIN(value, INT64_MAX));
}

int64_t get_count(struct json_stream *stream, const json_t *object, const char *key, int64_t least)
{
    int64_t count = get_integer(stream, object, key, least);

    if (count >= least)
        return count;
    note_mistake(stream, key, "zero or more");
    return least;
}

int64_t get_time(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);
    struct ctr_error ignored;
    int64_t time;

    if (json_is_string(json) && !parse_time(json_string_value(json), &time, &ignored))
        return time;
    if (json)
        note_mistake(stream, key, "a time such as \"2026-12-25T09:47:40Z\"");
    return 0;
}

const char *get_string(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);

    if (json_is_string(json))
        return json_string_value(json);
    if (json)
        note_mistake(stream, key, "text");
    return "";
}

bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

unsigned get_choice(struct json_stream *stream, const json_t *object, const char *key,
                    const char *const *words)
{
    const char *word = get_string(stream, object, key);

    for (unsigned i = 0; words[i]; i++)
        if (!strcasecmp(word, words[i]))
            return i;
    return 0;
}

const json_t *get_array(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);

    if (json && !json_is_array(json))
        note_mistake(stream, key, "an array");
    return json;
}
