/* Turns the digits of a number, with its point and exponent, into an integer. */
#include "common/format/input/decimal.h"

#include <stdlib.h>
#include <string.h>

#define MAX_EXPONENT 400 /* past that of any double */

/*
 * Gives the number times 10^decimals, rounded to the nearest. exact says whether that lost nothing.
 */
static bool parse_scaled(const char *text, int decimals, ctr_value *value, bool *exact)
{
    int sign = *text == '-' ? -1 : 1;
    const char *digit = text + (sign < 0);
    long whole_digits = (long)strspn(digit, DIGITS);
    char *end = (char *)digit + whole_digits;
    long exponent = 0;

    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    const char *digits_end = end;

    if (*end == 'e' || *end == 'E')
        exponent = strtol(end + 1, &end, 10);
    if (*end || !whole_digits || exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT)
        return false;
    /* The exponent and the scale move the point, and so say how many digits come before it. */
    long wanted = whole_digits + exponent + decimals;

    *value = 0;
    for (long i = 0; i < wanted; i++) {
        int next = digit < digits_end ? *digit++ - '0' : 0;

        if (*digit == '.')
            digit++;
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, sign * next, value))
            return false;
    }
    *exact = digit + strspn(digit, ".0") >= digits_end;
    if (wanted >= 0 && digit < digits_end && *digit >= '5')
        return !__builtin_add_overflow(*value, sign, value);
    return true;
}

bool decimal_whole(const char *text, ctr_value *value)
{
    bool exact;

    return parse_scaled(text, 0, value, &exact) && exact;
}

bool decimal_billionths(const char *text, ctr_value *billionths)
{
    bool exact;

    return parse_scaled(text, 9, billionths, &exact);
}
