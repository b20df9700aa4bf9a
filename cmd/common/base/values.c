/* Strict parsers for what users type. */
#include "common/base/values.h"

#include "common/base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
/* A century: far enough from the end of 64 bits to be added to any clock. */
#define LONGEST_DURATION (36525 * DAY)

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

static const struct unit_name sizes[] = {
    {"", 1},          {"B", 1},       {"K", 1 << 10},   {"KiB", 1 << 10}, {"M", 1 << 20},
    {"MiB", 1 << 20}, {"G", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0},
};

int parse_value(const char *text, ctr_value *value, struct ctr_error *error)
{
    int sign = *text == '-' ? -1 : 1;

    if (*text == '-' || *text == '+')
        text++;
    if (!*text || text[strspn(text, DIGITS)])
        return ctr_fail(error, EINVAL, "not a whole number");
    for (*value = 0; *text; text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, sign * (*text - '0'), value))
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

/* Takes a decimal number off *text. */
static bool take_number(const char **text, long double *number)
{
    const char *at = *text;
    long double scale = 1;

    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        *number = *number * 10 + (*at - '0');
    if (at[0] == '.' && at[1] >= '0' && at[1] <= '9')
        for (at++; *at >= '0' && *at <= '9'; at++) {
            scale *= 10;
            *number += (*at - '0') / scale;
        }
    bool found = at > *text;

    *text = at + strspn(at, " ");
    return found;
}

/* Takes a number and its unit off *text, and adds them to total. Returns the unit, or NULL. */
static const struct unit_name *take_term(const char **text, const struct unit_name *unit,
                                         long double *total)
{
    long double number;

    if (!take_number(text, &number))
        return NULL;
    size_t length = strcspn(*text, DIGITS " ");

    while (unit->name &&
           (strlen(unit->name) != length || strncasecmp(unit->name, *text, length) != 0))
        unit++;
    *text += length + strspn(*text + length, " ");
    *total += number * unit->size;
    return unit->name ? unit : NULL;
}

int parse_duration(const char *text, int64_t *nanoseconds, struct ctr_error *error)
{
    long double total = 0.5; /* so that cutting off the fraction rounds */

    for (bool first = true; first || *text; first = false) {
        const struct unit_name *unit = take_term(&text, durations, &total);

        /* A number with no unit is seconds only if it stands alone: 1m30 is a mistake. */
        if (!unit || (!*unit->name && (!first || *text)))
            return ctr_fail(error, EINVAL, "not a duration, such as 500ms, 90s, 5m or 1h");
    }
    if (!(total <= LONGEST_DURATION))
        return ctr_fail(error, ERANGE, "longer than a century");
    *nanoseconds = (int64_t)total;
    return 0;
}

int parse_size(const char *text, int64_t *bytes, struct ctr_error *error)
{
    long double total = 0.5;

    if (!take_term(&text, sizes, &total) || *text)
        return ctr_fail(error, EINVAL, "not a size, such as 512K, 16M or 1G");
    if (!(total < INT64_MAX / 2))
        return ctr_fail(error, ERANGE, "too large");
    *bytes = (int64_t)total;
    return 0;
}
