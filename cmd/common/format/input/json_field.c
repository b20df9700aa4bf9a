/* Checks the types of JSON's values, and reads its numbers exactly. */
#include "common/format/input/json_field.h"

#include "common/base/values.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_EXPONENT 100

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

/* Reads such text as 17, 17.0 or 1.7e+1. False if it has a fraction, or is too large. */
static bool parse_whole(const char *text, ctr_value *value)
{
    int sign = *text == '-' ? -1 : 1;
    const char *digit = text + (sign < 0);
    long whole_digits = (long)strspn(digit, DIGITS);
    char *end = (char *)digit + whole_digits;
    long exponent = 0;

    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    const char *digits_end = end;

    if (*end == 'e' || *end == 'E')
        exponent = strtol(end + 1, &end, 10);
    if (*end || !whole_digits || exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT)
        return false;
    *value = 0;
    /* The exponent moves the point, and so says how many digits come before it. */
    for (long left = whole_digits + exponent; left > 0; left--) {
        if (digit < digits_end && *digit == '.')
            digit++;
        int next = digit < digits_end ? *digit++ - '0' : 0;

        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, sign * next, value))
            return false;
    }
    return digit + strspn(digit, ".0") >= digits_end;
}

static ctr_value whole_number(struct json_stream *stream, const json_t *json, const char *key)
{
    ctr_value value;

    if (json_is_integer(json))
        return json_integer_value(json);
    if (json_is_string(json) && parse_whole(json_string_value(json), &value))
        return value;
    note_mistake(stream, key, "a whole number");
    return 0;
}

ctr_value get_value(struct json_stream *stream, const json_t *object, const char *key)
{
    return whole_number(stream, find_field(object, key), key);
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

const char *get_text(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);

    if (json_is_string(json))
        return json_string_value(json);
    if (json)
        note_mistake(stream, key, "text");
    return "";
}

const json_t *get_array(struct json_stream *stream, const json_t *object, const char *key)
{
    const json_t *json = find_field(object, key);

    if (json && !json_is_array(json))
        note_mistake(stream, key, "an array");
    return json;
}
