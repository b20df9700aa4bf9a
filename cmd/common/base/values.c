/* Reads numerals exactly, and then their units. */
#include "common/base/values.h"

#include "common/base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define MAX_EXPONENT 400 /* past that of any double */
/* A century: far enough from the end of 64 bits to be added to any clock. */
#define LONGEST_DURATION (36525 * DAY)

/* Digits with no sign, as they stand in the text. */
struct numeral {
    const char *whole, *fraction;
    long whole_digits, fraction_digits;
    long shift; /* the point is to be moved so many places to the right */
};

/* Takes 12, 12.5, 12. or .5 off the text. */
static bool take_numeral(const char **text, struct numeral *numeral)
{
    *numeral = (struct numeral){*text, .whole_digits = (long)strspn(*text, DIGITS)};
    *text += numeral->whole_digits;
    if (**text == '.') {
        numeral->fraction = *text + 1;
        numeral->fraction_digits = (long)strspn(numeral->fraction, DIGITS);
        *text = numeral->fraction + numeral->fraction_digits;
    }
    return numeral->whole_digits || numeral->fraction_digits;
}

static int take_sign(const char **text)
{
    int sign = (**text == '+') - (**text == '-');

    if (sign)
        ++*text;
    return sign;
}

/* Counts from the first digit that was written. There are zeros on either side. */
static int digit_at(const struct numeral *numeral, long index)
{
    if (index < 0 || index >= numeral->whole_digits + numeral->fraction_digits)
        return 0;
    if (index < numeral->whole_digits)
        return numeral->whole[index] - '0';
    return numeral->fraction[index - numeral->whole_digits] - '0';
}

/*
 * Multiplies a numeral by a unit, which carries the sign. Gives the product without its fraction,
 * and that fraction in tenths: its first digit, or 1 if it is above zero and less than that.
 */
static bool multiply(const struct numeral *numeral, int64_t unit, ctr_value *product, int *tenths)
{
    long point = numeral->whole_digits + numeral->shift;
    int64_t carry = 0;

    *tenths = 0;
    for (long i = numeral->whole_digits + numeral->fraction_digits - 1; i >= point; i--) {
        carry += digit_at(numeral, i) * unit;
        *tenths = carry % 10 ? abs((int)(carry % 10)) : *tenths > 0;
        carry /= 10;
    }
    *product = 0;
    for (long i = 0; i < point; i++)
        if (__builtin_mul_overflow(*product, 10, product) ||
            __builtin_add_overflow(*product, digit_at(numeral, i) * unit, product))
            return false;
    return !__builtin_add_overflow(*product, carry, product);
}

static bool multiply_rounding(const struct numeral *numeral, int64_t unit, ctr_value *product)
{
    int tenths;

    if (!multiply(numeral, unit, product, &tenths))
        return false;
    return tenths < 5 || !__builtin_add_overflow(*product, unit < 0 ? -1 : 1, product);
}

int parse_value(const char *text, ctr_value *value, struct ctr_error *error)
{
    int sign = take_sign(&text);
    struct numeral numeral;

    if (!take_numeral(&text, &numeral) || numeral.fraction || *text)
        return ctr_fail(error, EINVAL, "not a whole number");
    if (!multiply_rounding(&numeral, sign < 0 ? -1 : 1, value))
        return ctr_fail(error, ERANGE, "too large");
    return 0;
}

int parse_integer(const char *text, int64_t min, int64_t max, int64_t *value,
                  struct ctr_error *error)
{
    ctr_value wide;
    int result = parse_value(text, &wide, error);

    if (result)
        return result;
    if (wide < min)
        return ctr_fail(error, ERANGE, "must be at least %" PRId64, min);
    if (wide > max)
        return ctr_fail(error, ERANGE, "must be at most %" PRId64, max);
    *value = (int64_t)wide;
    return 0;
}

/* Reads all of the text, which may have an exponent. Returns its sign, or 0 if it is no number. */
static int read_scientific(const char *text, struct numeral *numeral)
{
    int sign = take_sign(&text) < 0 ? -1 : 1;
    struct ctr_error ignored;
    int64_t exponent;

    if (!take_numeral(&text, numeral))
        return 0;
    if (!*text)
        return sign;
    if (!strchr("eE", *text) ||
        parse_integer(text + 1, -MAX_EXPONENT, MAX_EXPONENT, &exponent, &ignored))
        return 0;
    numeral->shift = (long)exponent;
    return sign;
}

bool decimal_whole(const char *text, ctr_value *value)
{
    struct numeral numeral;
    int sign = read_scientific(text, &numeral), tenths;

    return sign && multiply(&numeral, sign, value, &tenths) && !tenths;
}

bool decimal_billionths(const char *text, ctr_value *billionths)
{
    struct numeral numeral;
    int64_t sign = read_scientific(text, &numeral);

    return sign && multiply_rounding(&numeral, sign * CTR_BILLION, billionths);
}

struct unit_name {
    const char *name;
    int64_t size;
};

static const struct unit_name durations[] = {
    {"ns", 1},           {"us", 1000},       {"µs", 1000},        {"ms", MILLISECOND},
    {"s", SECOND},       {"m", MINUTE},      {"min", MINUTE},     {"h", HOUR},
    {"d", DAY},          {"w", 7 * DAY},     {"sec", SECOND},     {"second", SECOND},
    {"seconds", SECOND}, {"minute", MINUTE}, {"minutes", MINUTE}, {"hour", HOUR},
    {"hours", HOUR},     {"day", DAY},       {"days", DAY},       {"week", 7 * DAY},
    {"weeks", 7 * DAY},  {"", SECOND},       {NULL, 0},
};

/* In an amount, only those of three letters are sizes: there 5M could be millions, or minutes. */
static const struct unit_name sizes[] = {
    {"", 1},          {"B", 1},           {"K", 1 << 10}, {"KiB", 1 << 10},
    {"M", 1 << 20},   {"MiB", 1 << 20},   {"G", 1 << 30}, {"GiB", 1 << 30},
    {"T", 1LL << 40}, {"TiB", 1LL << 40}, {NULL, 0},
};

/* Returns its size, or 0. */
static int64_t find_unit(const struct unit_name *unit, const char *name, size_t length)
{
    while (unit->name &&
           (strlen(unit->name) != length || strncasecmp(unit->name, name, length) != 0))
        unit++;
    return unit->size;
}

/* Takes a number and its unit off the text, and adds them to total. Returns the unit, or NULL. */
static const char *take_term(const char **text, const struct unit_name *units, ctr_value *total)
{
    struct numeral numeral;
    ctr_value term;

    if (!take_numeral(text, &numeral) || (numeral.fraction && !numeral.fraction_digits))
        return NULL;
    const char *unit = *text + strspn(*text, BLANKS);
    size_t length = strcspn(unit, DIGITS BLANKS);
    int64_t size = find_unit(units, unit, length);

    if (!size)
        return NULL;
    if (!multiply_rounding(&numeral, size, &term))
        term = CTR_VALUE_MAX;
    *total = ctr_value_add(*total, term);
    *text = unit + length + strspn(unit + length, BLANKS);
    return unit;
}

int parse_duration(const char *text, int64_t *nanoseconds, struct ctr_error *error)
{
    ctr_value total = 0;

    for (bool first = true; first || *text; first = false) {
        const char *unit = take_term(&text, durations, &total);
        size_t length = unit ? strcspn(unit, DIGITS BLANKS) : 0;

        /* A number with no unit is seconds only if it stands alone: 1m30 is a mistake. */
        if (!unit || (!length && (!first || *text)))
            return ctr_fail(error, EINVAL, "not a duration, such as 500ms, 90s, 5m or 1h");
        if (length == 1 && *unit == 'M')
            return ctr_fail(error, EDOM,
                            "M could be months or minutes: write 30d or 5m, for example");
    }
    if (total > LONGEST_DURATION)
        return ctr_fail(error, ERANGE, "longer than a century");
    *nanoseconds = (int64_t)total;
    return 0;
}

int parse_size(const char *text, int64_t *bytes, struct ctr_error *error)
{
    ctr_value total = 0;

    if (!take_term(&text, sizes, &total) || *text)
        return ctr_fail(error, EINVAL, "not a size, such as 512K, 16M or 1G");
    if (total >= INT64_MAX / 2)
        return ctr_fail(error, ERANGE, "too large");
    *bytes = (int64_t)total;
    return 0;
}

/* Decimals past the ninth are dropped, and a part of a byte. */
static int set_magnitude(struct amount *amount, struct numeral numeral, int64_t unit,
                         struct ctr_error *error)
{
    ctr_value billionths = 0;
    int tenths;

    if (!multiply(&numeral, unit, &amount->whole, &tenths))
        return ctr_fail(error, ERANGE, "the number is too large");
    numeral.whole_digits = 0;
    if (unit == 1)
        multiply(&numeral, CTR_BILLION, &billionths, &tenths);
    amount->billionths = (int32_t)billionths;
    return 0;
}

int parse_amount(const char *text, struct amount *amount, struct ctr_error *error)
{
    struct numeral numeral;
    int64_t duration;

    *amount = (struct amount){.sign = take_sign(&text)};
    text += strspn(text, BLANKS);
    const char *unit = text;

    if (!take_numeral(&unit, &numeral))
        return ctr_fail(error, EINVAL, "expected a number, such as 100, 0.5, 5%%, 2ms or 64MiB");
    if (*unit == ',')
        return ctr_fail(error, EINVAL, "write a number with no separators, as in 1000 or 2.5");
    unit += strspn(unit, BLANKS);
    if (!*unit || !strcmp(unit, "%")) {
        amount->unit = *unit ? AMOUNT_PERCENT : AMOUNT_PLAIN;
        return set_magnitude(amount, numeral, 1, error);
    }
    if (strlen(unit) == 3 && find_unit(sizes, unit, 3)) {
        amount->unit = AMOUNT_SIZE;
        return set_magnitude(amount, numeral, find_unit(sizes, unit, 3), error);
    }
    if (parse_duration(text, &duration, error))
        return ctr_fail(error, EINVAL, "a number must be like 100, 0.5, 5%%, 2ms or 64MiB");
    amount->unit = AMOUNT_TIME;
    amount->whole = duration;
    return 0;
}
