/* Walks JSON text, and says on which line it is broken. */
#include "common/format/input/json_stream.h"

#include "common/base/values.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <string.h>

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

size_t stream_line(const struct json_stream *stream, const char *key)
{
    char quoted[32];
    int length = snprintf(quoted, sizeof(quoted), "\"%.28s\"", key);
    const char *found = memmem(stream->value, stream->next - stream->value, quoted, length);

    return line_at(stream, found ? found : stream->value);
}
