/* Walks JSON text, checks the types of its values, and says on which line it is wrong. */
#include "common/format/input/json_stream.h"

#include "common/base/times.h"
#include "common/base/values.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define SHORT_NUMBER 18 /* characters that always fit in 64 bits */

/* A string that is left open ends with its line, where jansson will report it. */
static const char *pass_string(const char *at)
{
    for (at++;; at += 2) {
        at += strcspn(at, "\"\\\n");
        if (*at != '\\' || !at[1])
            return *at == '"' ? at + 1 : at;
    }
}

/* jansson stops at 64 bits, and makes a double of 1e+17. Most inputs need no copy. */
static void quote_wide_numbers(struct json_stream *stream)
{
    const char *copied = stream->start;

    for (const char *at = copied; *at;) {
        if (*at != '-' && (*at < '0' || *at > '9')) {
            at = *at == '"' ? pass_string(at) : at + 1;
            continue;
        }
        size_t length = strspn(at, "+-.eE" DIGITS);

        if (length > SHORT_NUMBER || length > strspn(at, "-" DIGITS)) {
            text_add_bytes(&stream->copy, copied, at - copied);
            text_printf(&stream->copy, "\"%.*s\"", (int)length, at);
            copied = at + length;
        }
        at += length;
    }
    if (!stream->copy.data)
        return;
    text_add_bytes(&stream->copy, copied, stream->end - copied);
    stream->start = stream->copy.data;
    stream->end = stream->start + stream->copy.length;
}

void stream_open(struct json_stream *stream, const struct input *input, struct ctr_error *error)
{
    *stream = (struct json_stream){
        .start = input_text(input), .end = input->bytes + input->size, .error = error};
    quote_wide_numbers(stream);
    stream->next = stream->start;
    stream->value = stream->start;
}

void stream_close(struct json_stream *stream)
{
    text_release(&stream->copy);
}

bool stream_ended(struct json_stream *stream)
{
    stream->next += strspn(stream->next, " \t\r\n");
    return stream->next == stream->end;
}

bool stream_take(struct json_stream *stream, char byte)
{
    if (stream_ended(stream) || *stream->next != byte)
        return false;
    stream->next++;
    return true;
}

static size_t line_at(const struct json_stream *stream, const char *place)
{
    size_t line = 1;

    /* The end of the text is on its last line, not after it. */
    for (const char *at = stream->start; at < place && at + 1 < stream->end; at++)
        line += *at == '\n';
    return line;
}

int stream_expected(struct json_stream *stream, const char *what)
{
    bool ended = stream_ended(stream);

    return ctr_fail(stream->error, EINVAL, "line %zu: %s expected%s", line_at(stream, stream->next),
                    what, ended ? " near end of file" : "");
}

/* Where jansson's own words would speak of its flags or of bytes, and not of what to do. */
static const char *explain(const json_error_t *trouble)
{
    if (!trouble->text[0])
        return strerror(ENOMEM);
    switch (json_error_code(trouble)) {
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "\\u0000 cannot stand in a name or a text; remove it";
    case json_error_invalid_utf8:
        return "a byte that is not UTF-8; text must be saved as UTF-8";
    default:
        return trouble->text;
    }
}

json_t *stream_value(struct json_stream *stream)
{
    json_error_t trouble;

    stream_ended(stream);
    stream->value = stream->next;
    json_t *json =
        json_loadb(stream->next, stream->end - stream->next,
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &trouble);

    stream->next += trouble.position;
    if (!json)
        ctr_error_format(stream->error, "line %zu: %s", line_at(stream, stream->next),
                         explain(&trouble));
    return json;
}

/* The line of a key in the last value; or, if it has none such, the line on which it began. */
static size_t stream_line(const struct json_stream *stream, const char *key)
{
    char quoted[32];
    int length = snprintf(quoted, sizeof(quoted), "\"%.28s\"", key);
    const char *found = memmem(stream->value, stream->next - stream->value, quoted, length);

    return line_at(stream, found ? found : stream->value);
}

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
