/* Folds a category and a title into a series' name, and handles text with no help from stdio. */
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
    size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    unsigned low = 0x80, high = 0xbf;

    /* The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF. */
    if (lead == 0xe0)
        low = 0xa0;
    else if (lead == 0xf0)
        low = 0x90;
    else if (lead == 0xed)
        high = 0x9f;
    else if (lead == 0xf4)
        high = 0x8f;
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
            /* A run of other bytes becomes one separator: a dot if it has one. */
            separator = *text == '.' || separator == '.' ? '.' : '_';
            text++;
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

size_t ctr_fitting_length(const char *text, size_t most)
{
    size_t length = strnlen(text, most);

    while (length > most - 3 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
