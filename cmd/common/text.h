/* Numbers, times and names as text: the same in every locale. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "read/selector.h"

#include <stdio.h>

/* Room for any of these. Each returns its buffer. */
#define NUMBER_SIZE 64

char *format_value(char text[NUMBER_SIZE], ctr_value value);    /* 1234567 */
char *format_grouped(char text[NUMBER_SIZE], ctr_value value);  /* 1,234,567 */
char *format_real(char text[NUMBER_SIZE], double value);        /* 12, 0.25: never an exponent */
char *format_scaled(char text[NUMBER_SIZE], double value);      /* 1.23M */
char *format_duration(char text[NUMBER_SIZE], double duration); /* 1.23ms, of nanoseconds */
char *format_size(char text[NUMBER_SIZE], int64_t bytes);       /* 1.5M */
char *format_time(char text[NUMBER_SIZE], int64_t time);        /* 2026-12-25T09:47:40.123456Z */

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

/* For ctr_unescape() to undo: so do backslashes, and the bytes in also. */
void text_add_escaped(struct text *text, const char *string, const char *also);

/* The NAME column: a selector for the series, with no space or control byte in it. */
void text_add_name(struct text *text, const struct ctr_series *series,
                   struct ctr_statistic statistic);

/* A mark, as a line for people, without its newline. */
void text_add_mark(struct text *text, const struct ctr_mark_entry *mark);

/* The columns that a string with no control character takes on a terminal. */
size_t text_width(const char *string);

#endif
