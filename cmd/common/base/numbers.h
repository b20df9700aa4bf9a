/* Numbers and times as text, the same in every locale. Each function returns its buffer. */
#ifndef COMMON_BASE_NUMBERS_H
#define COMMON_BASE_NUMBERS_H

#include "snapshot/value.h"

/* A buffer of this size holds any of them. */
#define NUMBER_SIZE 64

char *format_value(char text[NUMBER_SIZE], ctr_value value);      /* 1234567 */
char *format_grouped(char text[NUMBER_SIZE], ctr_value value);    /* 1,234,567 */
char *format_billionths(char text[NUMBER_SIZE], ctr_value value); /* 750000000 is 0.75 */
char *format_real(char text[NUMBER_SIZE], double value);          /* 12, 0.25: never an exponent */
char *format_scaled(char text[NUMBER_SIZE], double value);        /* 1.23M */
char *format_duration(char text[NUMBER_SIZE], double duration);   /* 1.23ms, of nanoseconds */
char *format_size(char text[NUMBER_SIZE], int64_t bytes);         /* 1.5M */
char *format_time(char text[NUMBER_SIZE], int64_t time);          /* 2026-12-25T09:47:40.123456Z */

/* What a number is of. It changes how people are shown the number, and never the number itself. */
enum unit { UNIT_NONE, UNIT_NANOSECONDS, UNIT_BYTES };

/* 1.23M, 1.23ms or 1.23MiB. The last two can be typed into a condition as they are. */
char *format_in_unit(char text[NUMBER_SIZE], double value, enum unit unit);

#endif
