/* Folds a category and a title into a series' name. */
#include "format/name.h"

#include <string.h>

size_t ctr_utf8_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned lead = bytes[0];

    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF. */
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

char *ctr_append_number(char *text, uint32_t number)
{
    if (number >= 10)
        text = ctr_append_number(text, number / 10);
    *text++ = '0' + number % 10;
    *text = '\0';
    return text;
}

/* The length of the letter or digit at text, or 0 for anything else. */
static size_t letter_length(const char *text, const char *keep)
{
    unsigned char byte = (unsigned char)*text;

    if (byte >= 0x80)
        return ctr_is_control(text) ? 0 : ctr_utf8_length(text);
    return (unsigned)((byte | 0x20) - 'a') < 26 || (unsigned)(byte - '0') < 10 ||
           (keep && strchr(keep, byte));
}

/* Appends text as one or more parts. Returns a length past the limit if it does not fit. */
static size_t append_parts(char *name, size_t length, const char *text, const char *keep)
{
    char separator = '.';

    while (*text) {
        size_t size = letter_length(text, keep);

        if (!size) {
            separator = *text++ == '.' || separator == '.' ? '.' : '_';
            continue;
        }
        bool separate = separator && length;

        if (length + separate + size > CTR_MAX_NAME)
            return CTR_MAX_NAME + 1;
        if (separate)
            name[length++] = separator;
        separator = 0;
        for (; size; size--, text++)
            name[length++] = *text >= 'A' && *text <= 'Z' ? *text | 0x20 : *text;
    }
    return length;
}

size_t ctr_fold_name(char name[CTR_MAX_NAME + 1], const char *category, const char *title,
                     const char *keep)
{
    size_t length = category ? append_parts(name, 0, category, keep) : 0;

    length = append_parts(name, length, title, keep);
    if (length > CTR_MAX_NAME)
        length = 0;
    name[length] = '\0';
    return length;
}
