/* Growing strings, and users' text made safe for a line. */
#include "common/base/text.h"

#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "format/name.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Makes room for so many more bytes and a NUL, and returns where they go. */
static char *reserve(struct text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 128;
        text->data = must(realloc(text->data, text->capacity));
    }
    return text->data + text->length;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    memcpy(reserve(text, length), bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char byte)
{
    text_add_bytes(text, &byte, 1);
}

void text_add_value(struct text *text, ctr_value value)
{
    text_add(text, format_value((char[NUMBER_SIZE]){0}, value));
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length = vsnprintf(NULL, 0, format, arguments);

    va_end(arguments);
    va_start(arguments, format);
    text->length += vsnprintf(reserve(text, length), length + 1, format, arguments);
    va_end(arguments);
}

void text_clear(struct text *text)
{
    text->length = 0;
    if (text->data)
        *text->data = '\0';
}

void text_erase_last(struct text *text)
{
    while (text->length) {
        text->length--;
        /* Every byte of a character but its first is 10xxxxxx. */
        if ((text->data[text->length] & 0xc0) != 0x80)
            break;
    }
    text_add(text, "");
}

void text_release(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_write(struct text *text, FILE *file)
{
    if (text->length)
        fwrite(text->data, 1, text->length, file);
    text_clear(text);
}

/* The length of the character at string if it may be shown as it is, or 0. */
static size_t printable_length(const char *string)
{
    if (*string >= ' ' && *string <= '~')
        return 1;
    return ctr_is_control(string) ? 0 : ctr_utf8_length(string);
}

static void add_escaping(struct text *text, const char *string, const bool *escaped)
{
    for (;;) {
        const char *start = string;

        while (!escaped[(unsigned char)*string]) {
            size_t length = printable_length(string);

            if (!length)
                break;
            string += length;
        }
        text_add_bytes(text, start, string - start);
        if (!*string)
            return;
        text_printf(text, "\\x%02x", (unsigned char)*string);
        string++;
    }
}

void text_add_printable(struct text *text, const char *string)
{
    static const bool none[256];

    add_escaping(text, string, none);
}

void text_add_escaped(struct text *text, const char *string, const char *also)
{
    bool escaped[256] = {['\\'] = true};

    for (; also && *also; also++)
        escaped[(unsigned char)*also] = true;
    add_escaping(text, string, escaped);
}

size_t text_width(const char *string)
{
    static locale_t utf8;
    mbstate_t state = {0};
    size_t width = 0;
    wchar_t character;

    while (string[width] && (unsigned char)string[width] < 0x80)
        width++;
    string += width;
    if (!*string)
        return width;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    for (ssize_t length; (length = mbrtowc(&character, string, 4, &state)) > 0; string += length)
        width += abs(wcwidth(character));
    uselocale(previous);
    return width;
}
