/* Makes labels of symbols, without stdio or malloc. */
#include "calls/label.h"

#include "calls/object.h"

#include <string.h>

#define HASH_LENGTH 17 /* a tilde and 16 digits */

struct label {
    char *text;
    size_t length; /* of all that was added, whether it fitted or not */
    uint64_t hash; /* likewise */
};

static void add_bytes(struct label *label, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++, label->length++) {
        if (label->length < CTR_MAX_LABEL)
            label->text[label->length] = bytes[i];
        label->hash = (label->hash ^ (unsigned char)bytes[i]) * 0x100000001b3; /* FNV's prime */
    }
}

static void add_text(struct label *label, const char *text)
{
    add_bytes(label, text, strlen(text));
}

static void add_hexadecimal(struct label *label, uint64_t number)
{
    if (number >= 16)
        add_hexadecimal(label, number / 16);
    add_bytes(label, &"0123456789abcdef"[number % 16], 1);
}

/* A name that is too long ends in a hash of the whole, so that two such stay two series. */
static void end_label(struct label *label)
{
    if (label->length > CTR_MAX_LABEL) {
        uint64_t hash = label->hash;

        label->length = CTR_MAX_LABEL - HASH_LENGTH;
        add_text(label, "~");
        add_hexadecimal(label, hash);
    }
    label->text[label->length] = '\0';
}

/*
 * Suffixes by which compilers mark a copy of a whole function, or its unlikely blocks. Not "part":
 * f calls f.part, so that entry would count twice.
 */
static bool is_copy_suffix(const char *suffix, size_t length)
{
    static const char *const words[] = {"cold",       "constprop", "isra",        "llvm",
                                        "localalias", "lto_priv",  "specialized", "__uniq"};

    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
        if (strlen(words[i]) == length && memcmp(words[i], suffix, length) == 0)
            return true;
    return strspn(suffix, "0123456789") == length;
}

static void add_symbol(struct label *label, const char *symbol)
{
    size_t length = strcspn(symbol, ".");

    add_bytes(label, symbol, length);
    for (symbol += length; *symbol; symbol += length + 1) {
        length = strcspn(symbol + 1, ".");
        if (!is_copy_suffix(symbol + 1, length))
            add_bytes(label, symbol, length + 1);
    }
}

void ctr_label_function(char text[CTR_LABEL_SIZE], uintptr_t address)
{
    struct ctr_place place = ctr_place_of(address);
    struct label label = {text};

    if (place.function) {
        add_symbol(&label, place.function);
    } else {
        add_text(&label, place.file);
        add_text(&label, "+0x");
        add_hexadecimal(&label, place.offset);
    }
    end_label(&label);
}

void ctr_label_caller(char text[CTR_LABEL_SIZE], uintptr_t site)
{
    /* A call that never returns may be the last instruction of its function. */
    struct ctr_place place = ctr_place_of(site - 1);
    struct label label = {text};

    if (place.function) {
        add_symbol(&label, place.function);
    } else {
        add_text(&label, "[");
        add_text(&label, place.file);
        add_text(&label, "]");
    }
    end_label(&label);
}
