/* Walks JSON text, and has jansson decode one value at a time, so that no large tree is built. */
#include "common/format/input/json_stream.h"

#include "common/format/input/lines.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define EXACT_DIGITS 15 /* what a double always holds */

/* A string that is left open ends with its line, where jansson will report it. */
static const char *pass_string(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\\n")) == '\\';)
        at += at[1] ? 2 : 1;
    return at + (*at == '"');
}

/* jansson stops at 64 bits, and makes a double of 1e+17. Most inputs need no copy. */
static void quote_wide_numbers(struct json_stream *stream)
{
    const char *copied = stream->start;

    for (const char *at = copied; *(at += strcspn(at, "\"-" DIGITS));) {
        if (*at == '"') {
            at = pass_string(at);
            continue;
        }
        size_t length = strspn(at, "+-.eE" DIGITS);

        if (length > EXACT_DIGITS || length > strspn(at, "-." DIGITS)) {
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
    stream->next = stream->value = stream->start;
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
                         trouble.text[0] ? trouble.text : strerror(ENOMEM));
    return json;
}

size_t stream_line(const struct json_stream *stream, const char *key)
{
    char quoted[32];
    int length = snprintf(quoted, sizeof(quoted), "\"%.28s\"", key);
    const char *found = memmem(stream->value, stream->next - stream->value, quoted, length);

    return line_at(stream, found ? found : stream->value);
}

/* Digits at or past the units' place make the value. Any after it must be zeros. */
static bool parse_whole(const char *text, ctr_value *value)
{
    int sign = *text == '-' ? -1 : 1;
    const char *digits = text + (sign < 0);
    size_t length = strspn(digits, "." DIGITS);
    char *end = (char *)digits + length;
    long exponent = *end == 'e' || *end == 'E' ? strtol(end + 1, &end, 10) : 0;
    long places = (long)strspn(digits, DIGITS);

    if (*end || !places || exponent < -100 || exponent > 100)
        return false;
    *value = 0;
    size_t point = places;

    places += exponent;
    for (size_t i = 0; i < length || places > 0; i++) {
        if (i == point)
            continue;
        int digit = i < length ? digits[i] - '0' : 0;

        if (places-- <= 0 ? digit != 0
                          : digit < 0 || __builtin_mul_overflow(*value, 10, value) ||
                                __builtin_add_overflow(*value, sign * digit, value))
            return false;
    }
    return true;
}

bool whole_number(const json_t *json, ctr_value *value)
{
    if (json_is_string(json))
        return parse_whole(json_string_value(json), value);
    /* What is still a number is short, and so exact as a double. */
    double number = json_number_value(json);

    *value = (int64_t)number;
    return json_is_number(json) && number == trunc(number);
}
