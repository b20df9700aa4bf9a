/* Amounts as users write them in conditions and limits: 100, 0.5, +5%, 2ms, 64MiB. */
#ifndef COMMON_REQUEST_AMOUNT_H
#define COMMON_REQUEST_AMOUNT_H

#include "snapshot/error.h"
#include "snapshot/value.h"

/* Exact, to nine decimals. */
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

/*
 * Spaces may follow the sign, and come before the unit. Whatever could be read two ways is refused.
 */
int parse_amount(const char *text, struct amount *amount, struct ctr_error *error);

#endif
