/* Builds a label from a symbol, piece by piece, without stdio or malloc. */
#include "profile/label.h"

#include "profile/hexadecimal.h"

#include <string.h>

#define FNV_PRIME 0x100000001b3
#define HASH_LENGTH 17 /* a tilde and 16 digits */

struct ctr_label_builder {
    char *text;
    size_t length; /* of all that was added, whether it fitted or not */
    uint64_t hash; /* likewise */

    /* Whether f.part is f. Not when entries are counted: f calls f.part, so they would double. */
    bool joins_parts;
};

static void add_bytes(struct ctr_label_builder *label, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (label->length < CTR_MAX_LABEL)
            label->text[label->length] = bytes[i];
        label->length++;
        label->hash = (label->hash ^ (unsigned char)bytes[i]) * FNV_PRIME;
    }
}

static void add_text(struct ctr_label_builder *label, const char *text)
{
    add_bytes(label, text, strlen(text));
}

static void add_hexadecimal(struct ctr_label_builder *label, uint64_t number)
{
    char digits[CTR_HEXADECIMAL_SIZE];

    ctr_write_hexadecimal(digits, number);
    add_text(label, digits);
}

/* A name that is too long ends in a hash of the whole, so that two such stay two series. */
static void end_label(struct ctr_label_builder *label)
{
    if (label->length > CTR_MAX_LABEL) {
        uint64_t hash = label->hash;

        label->length = CTR_MAX_LABEL - HASH_LENGTH;
        add_text(label, "~");
        add_hexadecimal(label, hash);
    }
    label->text[label->length] = '\0';
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(word, text, length) == 0;
}

/* Whether a suffix is a serial number, or marks a copy of a function or its unlikely blocks. */
static bool is_copy_suffix(const char *suffix, size_t length)
{
    static const char *const words[] = {"cold",       "constprop", "isra",        "llvm",
                                        "localalias", "lto_priv",  "specialized", "__uniq"};

    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
        if (is_word(suffix, length, words[i]))
            return true;
    return strspn(suffix, "0123456789") == length;
}

/* The dot that starts the next suffix, or else the end. Two dots are how Rust mangles a "::". */
static const char *next_suffix(const char *text)
{
    const char *dot = strchrnul(text, '.');

    while (dot[0] && dot[1] == '.')
        dot = strchrnul(dot + 2, '.');
    return dot;
}

/* Adds a symbol, such as f.part.0.isra.1, without the suffixes that the compiler gave it. */
static void add_symbol(struct ctr_label_builder *label, const char *symbol)
{
    const char *dot = next_suffix(symbol);

    add_bytes(label, symbol, dot - symbol);
    while (*dot) {
        const char *suffix = dot + 1;
        size_t length = next_suffix(suffix) - suffix;
        bool is_joined_part = label->joins_parts && is_word(suffix, length, "part");

        if (!is_joined_part && !is_copy_suffix(suffix, length))
            add_bytes(label, dot, 1 + length);
        dot = suffix + length;
    }
}

static void add_symbol_or_file(struct ctr_label_builder *label, struct ctr_location location)
{
    if (location.function) {
        add_symbol(label, location.function);
    } else {
        add_text(label, "[");
        add_text(label, location.file);
        add_text(label, "]");
    }
}

void ctr_label_callee(char text[CTR_LABEL_SIZE], struct ctr_location location)
{
    struct ctr_label_builder label = {.text = text};

    if (location.function) {
        add_symbol(&label, location.function);
    } else {
        add_text(&label, location.file);
        add_text(&label, "+0x");
        add_hexadecimal(&label, location.offset);
    }
    end_label(&label);
}

void ctr_label_caller(char text[CTR_LABEL_SIZE], struct ctr_location location)
{
    struct ctr_label_builder label = {.text = text};

    add_symbol_or_file(&label, location);
    end_label(&label);
}

void ctr_label_whole_function(char text[CTR_LABEL_SIZE], struct ctr_location location)
{
    struct ctr_label_builder label = {.text = text, .joins_parts = true};

    add_symbol_or_file(&label, location);
    end_label(&label);
}

/* prefixes ends with NULL. */
static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool ctr_is_libc(const char *file)
{
    static const char *const files[] = {"libc.so",       "libdl.so", "libm.so",  "libmvec.so",
                                        "libpthread.so", "librt.so", "ld-linux", "ld-musl",
                                        "ld.so",         "ld64.so",  NULL};

    return starts_with_any(file, files);
}

bool ctr_is_runtime(const char *file)
{
    static const char *const files[] = {"libstdc++.so", "libc++", "libgcc_s.so", NULL};

    return ctr_is_libc(file) || starts_with_any(file, files);
}
