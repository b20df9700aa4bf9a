/* Growing strings, and users' text made safe for a line. */
#include "common/base/text.h"

#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "format/name.h"

#include <limits.h>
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
    char *end = reserve(text, 1);

    end[0] = byte;
    end[1] = '\0';
    text->length++;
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

/* A bit for each byte. */
struct byte_set {
    uint64_t words[4];
};

static const struct byte_set printable_ascii = {{UINT64_MAX << ' ', UINT64_MAX >> 1}};

static bool has_byte(const struct byte_set *set, unsigned char byte)
{
    return set->words[byte / 64] >> byte % 64 & 1;
}

static void remove_byte(struct byte_set *set, unsigned char byte)
{
    set->words[byte / 64] &= ~(UINT64_C(1) << byte % 64);
}

/* How many bytes need no escape: those of the set, and printable characters past ASCII. */
static size_t plain_length(const char *string, const struct byte_set *plain)
{
    const char *end = string;

    for (;;) {
        while (has_byte(plain, *end))
            end++;
        if ((unsigned char)*end < 0x80 || ctr_is_control(end) || !ctr_utf8_length(end))
            return end - string;
        end += ctr_utf8_length(end);
    }
}

static void add_escaping(struct text *text, const char *string, const struct byte_set *plain)
{
    for (;;) {
        size_t length = plain_length(string, plain);

        text_add_bytes(text, string, length);
        if (!string[length])
            return;
        text_printf(text, "\\x%02x", (unsigned char)string[length]);
        string += length + 1;
    }
}

void text_add_printable(struct text *text, const char *string)
{
    add_escaping(text, string, &printable_ascii);
}

void text_add_escaped(struct text *text, const char *string, const char *also)
{
    struct byte_set plain = printable_ascii;

    remove_byte(&plain, '\\');
    for (; also && *also; also++)
        remove_byte(&plain, *also);
    add_escaping(text, string, &plain);
}

void text_add_xml(struct text *text, const char *string)
{
    static const char *const entities[UCHAR_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    struct text printable = {0};

    text_add_printable(&printable, string);
    for (size_t i = 0; i < printable.length; i++) {
        const char *at = &printable.data[i];

        /* XML has no way to write U+FFFE and U+FFFF. */
        if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
            text_printf(text, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            i += 2;
        } else if (entities[(unsigned char)*at]) {
            text_add(text, entities[(unsigned char)*at]);
        } else {
            text_add_char(text, *at);
        }
    }
    text_release(&printable);
}

bool starts_with(const char *string, const char *prefix)
{
    return !strncmp(string, prefix, strlen(prefix));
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
