/* Growing strings, and users' text made safe to print. */
#ifndef COMMON_BASE_TEXT_H
#define COMMON_BASE_TEXT_H

#include "snapshot/value.h"

#include <stdbool.h>
#include <stdio.h>

/* A growing string. A zeroed one is empty; data ends in a NUL once anything has been added. */
struct text {
    char *data;
    size_t length, capacity;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char byte);
void text_add_value(struct text *text, ctr_value value);
void text_printf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_clear(struct text *text);
void text_release(struct text *text);

/* Takes the last UTF-8 character off, if there is one. */
void text_erase_last(struct text *text);

/* Writes it out, and clears it. */
void text_write(struct text *text, FILE *file);

/* For people to read: control characters and invalid UTF-8 become \xNN. */
void text_add_printable(struct text *text, const char *string);

/*
 * The same for programs to read: backslashes and the ASCII bytes in also become \xNN too, and
 * ctr_unescape() undoes it.
 */
void text_add_escaped(struct text *text, const char *string, const char *also);

/* The same as text_add_printable(), as XML's text or within an attribute's double quotes. */
void text_add_xml(struct text *text, const char *string);

bool starts_with(const char *string, const char *prefix);

/* The columns that a string with no control character takes on a terminal. */
size_t text_width(const char *string);

#endif
