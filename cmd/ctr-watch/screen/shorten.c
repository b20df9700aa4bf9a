/*
 * Chooses the bytes of a name to keep: first the word at each place where it starts to differ from
 * another, then its two ends, and then ever more on either side of all of these, while they fit.
 */
#include "ctr-watch/screen/paint.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/print/bars.h"

#include <stdlib.h>
#include <string.h>

#define WORD_ENDS "._-/{},=\""
#define LONGEST_WORD 16

struct shortening {
    const char *name;
    size_t length, width;
    bool *kept;        /* for each byte */
    struct text tried; /* the latest rendering */
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void render(struct text *text, const struct shortening *shortening)
{
    for (size_t i = 0; i < shortening->length; i++) {
        if (shortening->kept[i])
            text_add_char(text, shortening->name[i]);
        else if (i == 0 || shortening->kept[i - 1])
            text_add(text, glyph("…", "~"));
    }
}

/* Keeps the whole character that has a byte, if it is new and the result still fits. */
static bool try_to_keep(struct shortening *shortening, size_t byte)
{
    size_t start = byte, end = byte + 1;

    if (byte >= shortening->length || shortening->kept[byte])
        return false;
    while (start && continues_character(shortening->name[start]))
        start--;
    while (continues_character(shortening->name[end]))
        end++;
    memset(shortening->kept + start, true, end - start);
    text_clear(&shortening->tried);
    render(&shortening->tried, shortening);
    if (text_width(shortening->tried.data) <= shortening->width)
        return true;
    memset(shortening->kept + start, false, end - start);
    return false;
}

static size_t first_difference(const char *a, const char *b)
{
    size_t at = 0;

    while (a[at] && a[at] == b[at])
        at++;
    return at;
}

static void keep_word_around(struct shortening *shortening, size_t byte)
{
    const char *name = shortening->name;

    for (size_t at = byte; name[at] && !strchr(WORD_ENDS, name[at]) && at < byte + LONGEST_WORD;
         at++)
        try_to_keep(shortening, at);
    for (size_t at = byte; at && !strchr(WORD_ENDS, name[at - 1]) && at + LONGEST_WORD > byte; at--)
        try_to_keep(shortening, at - 1);
}

/* Widens each kept part by a character at either end. False once nothing more fits. */
static bool widen_parts(struct shortening *shortening)
{
    const bool *kept = shortening->kept;
    bool widened = false;

    for (size_t i = 0; i + 1 < shortening->length; i++) {
        if (kept[i] == kept[i + 1] || !try_to_keep(shortening, kept[i] ? i + 1 : i))
            continue;
        widened = true;
        while (i + 1 < shortening->length && kept[i + 1])
            i++;
    }
    return widened;
}

void text_add_shortened(struct text *text, const char *name, const struct ctr_words *others,
                        size_t width)
{
    if (text_width(name) <= width) {
        text_add(text, name);
        return;
    }
    struct shortening shortening = {name, strlen(name), width,
                                    allocate(strlen(name), sizeof(bool))};

    each_item(other, *others)
        try_to_keep(&shortening, first_difference(name, other));
    each_item(other, *others)
        if (strcmp(name, other) != 0)
            keep_word_around(&shortening, first_difference(name, other));
    try_to_keep(&shortening, 0);
    try_to_keep(&shortening, shortening.length - 1);
    while (widen_parts(&shortening))
        continue;
    render(text, &shortening);
    text_release(&shortening.tried);
    free(shortening.kept);
}
