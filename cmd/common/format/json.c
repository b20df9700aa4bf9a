/* Writes JSON's strings, and the members of an object. */
#include "common/format/json.h"

#include "common/base/numbers.h"
#include "format/name.h"

#include <math.h>

void text_add_json(struct text *text, const char *string)
{
    text_add_char(text, '"');
    while (*string) {
        const char *start = string;

        while (*string >= ' ' && *string <= '~' && *string != '"' && *string != '\\')
            string++;
        text_add_bytes(text, start, string - start);
        if (!*string)
            break;
        size_t length = ctr_utf8_length(string);

        if (!length)
            text_printf(text, "\\\\x%02x", (unsigned char)*string);
        else if (ctr_is_control(string))
            text_printf(text, "\\u%04x", (unsigned char)string[length - 1]);
        else
            text_printf(text, "%s%.*s", length == 1 ? "\\" : "", (int)length, string);
        string += length ? length : 1;
    }
    text_add_char(text, '"');
}

void json_add_key(struct text *text, const char *key)
{
    text_add(text, text->length && text->data[text->length - 1] == '{' ? "\"" : ", \"");
    text_add(text, key);
    text_add(text, "\": ");
}

void json_add_text(struct text *text, const char *key, const char *string)
{
    json_add_key(text, key);
    if (string)
        text_add_json(text, string);
    else
        text_add(text, "null");
}

void json_add_value(struct text *text, const char *key, ctr_value value)
{
    json_add_key(text, key);
    text_add_value(text, value);
}

void json_add_bool(struct text *text, const char *key, bool value)
{
    json_add_key(text, key);
    text_add(text, value ? "true" : "false");
}

void json_add_real(struct text *text, const char *key, double value)
{
    json_add_key(text, key);
    text_add(text, isfinite(value) ? format_real((char[NUMBER_SIZE]){0}, value) : "null");
}

void json_add_time(struct text *text, const char *key, int64_t time)
{
    json_add_text(text, key, time ? format_time((char[NUMBER_SIZE]){0}, time) : NULL);
}

void json_add_labels(struct text *text, const char *const *labels)
{
    json_add_key(text, "labels");
    text_add_char(text, '{');
    for (; *labels; labels += 2) {
        text_add_json(text, labels[0]);
        text_add(text, ": ");
        text_add_json(text, labels[1]);
        text_add(text, labels[2] ? ", " : "");
    }
    text_add_char(text, '}');
}
