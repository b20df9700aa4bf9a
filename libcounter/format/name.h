/* What names a series, and the limits on it. Safe in a signal handler. */
#ifndef CTR_FORMAT_NAME_H
#define CTR_FORMAT_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CTR_MAX_NAME 255 /* also a category, a title and a program */
#define CTR_MAX_HELP 1024
#define CTR_MAX_LABELS 16
#define CTR_MAX_LABEL 255 /* a key, or a value */
#define CTR_MAX_SERIES 1000000
#define CTR_MAX_STRIPES 4096

/* Every label of a family's overflow series has this value. */
#define CTR_OVERFLOW_LABEL "_other"

/*
 * Writes "category.title", folded, to name. category may be NULL. Bytes listed in keep, such as a
 * glob's, stay as letters do. Returns the length, or 0 if the result is empty or too long.
 */
size_t ctr_fold_name(char name[CTR_MAX_NAME + 1], const char *category, const char *title,
                     const char *keep);

/* Writes a number in decimal, and a NUL. Returns the place of the NUL. */
char *ctr_append_number(char *text, uint32_t number);

/* The length of the well-formed UTF-8 character that starts the string text, or 0. */
size_t ctr_utf8_length(const char *text);

/* The length of as much of a string as fits in most bytes, ending on a whole UTF-8 character. */
size_t ctr_fitting_length(const char *text, size_t most);

/* Whether a well-formed character can drive a terminal: C0, DEL or C1. */
static inline bool ctr_is_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

#endif
