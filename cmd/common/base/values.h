/*
 * The one parser of numbers, for what users type and what files hold. It is exact, which strtod()
 * is not past 2^53 or for most fractions, and it refuses whatever could be read two ways. An error
 * gives the cause, without the text.
 */
#ifndef COMMON_BASE_VALUES_H
#define COMMON_BASE_VALUES_H

#include "snapshot/error.h"
#include "snapshot/value.h"

#include <stdbool.h>

#define DIGITS "0123456789"

/* Digits, with an optional sign. */
int parse_value(const char *text, ctr_value *value, struct ctr_error *error);
int parse_integer(const char *text, int64_t min, int64_t max, int64_t *value,
                  struct ctr_error *error);

/* As programs write them: 17, +17.0 or .17e+2. False if it has a fraction, or is too large. */
bool decimal_whole(const char *text, ctr_value *value);

/* The same for any number, which is rounded to nine decimals. */
bool decimal_billionths(const char *text, ctr_value *billionths);

/*
 * 500ms, 1.5s, 1h30m, 2 weeks; the units are ns, us, ms, s, m, h, d and w. A bare number is
 * seconds. -EDOM says that the unit was M, which could be months or minutes.
 */
int parse_duration(const char *text, int64_t *nanoseconds, struct ctr_error *error);

/* Bytes, with an optional K, M, G or T. */
int parse_size(const char *text, int64_t *bytes, struct ctr_error *error);

/* A number in a condition or a limit: 100, 0.5, +5%, 2ms, 64MiB. It has nine decimals. */
struct amount {
    enum amount_unit {
        AMOUNT_PLAIN,
        AMOUNT_PERCENT, /* as written: 5% is 5 */
        AMOUNT_TIME,    /* in nanoseconds */
        AMOUNT_SIZE,    /* in bytes */
    } unit;
    int sign; /* 1 or -1 if one was written, else 0; the rest is the magnitude */
    ctr_value whole;
    int32_t billionths;
};

/* Spaces may follow the sign, and come before the unit. */
int parse_amount(const char *text, struct amount *amount, struct ctr_error *error);

#endif
