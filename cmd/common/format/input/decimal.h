/* Reads decimal numbers exactly, which strtod() cannot do past 2^53 or for most fractions. */
#ifndef COMMON_FORMAT_INPUT_DECIMAL_H
#define COMMON_FORMAT_INPUT_DECIMAL_H

#include "snapshot/value.h"

#include <stdbool.h>

#define DIGITS "0123456789"

/* Reads such text as 17, 17.0 or 1.7e+1. False if it has a fraction, or is too large. */
bool decimal_whole(const char *text, ctr_value *value);

/* The same for any number, which is rounded to nine decimals. */
bool decimal_billionths(const char *text, ctr_value *billionths);

#endif
