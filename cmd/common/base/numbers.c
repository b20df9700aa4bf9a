/* Numbers and times as text. No tool sets LC_NUMERIC, so the decimal mark is always a point. */
#include "common/base/numbers.h"

#include "common/base/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char *format_digits(char text[NUMBER_SIZE], ctr_value value, bool grouped)
{
    ctr_magnitude rest = value < 0 ? -(ctr_magnitude)value : (ctr_magnitude)value;
    char digits[NUMBER_SIZE], *at = digits + NUMBER_SIZE;
    unsigned count = 0;

    *--at = '\0';
    do {
        /* Dividing in 64 bits is many times quicker. */
        ctr_magnitude tenth = rest == (uint64_t)rest ? (uint64_t)rest / 10 : rest / 10;

        if (grouped && count && count % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + (rest - tenth * 10));
        count++;
        rest = tenth;
    } while (rest);
    if (value < 0)
        *--at = '-';
    return memcpy(text, at, digits + NUMBER_SIZE - at);
}

char *format_value(char text[NUMBER_SIZE], ctr_value value)
{
    return format_digits(text, value, false);
}

char *format_grouped(char text[NUMBER_SIZE], ctr_value value)
{
    return format_digits(text, value, true);
}

char *format_billionths(char text[NUMBER_SIZE], ctr_value value)
{
    ctr_value whole = value / CTR_BILLION;
    int fraction = abs((int)(value % CTR_BILLION));
    int decimals = 9;
    char digits[NUMBER_SIZE];

    if (!fraction)
        return format_value(text, whole);
    for (; fraction % 10 == 0; fraction /= 10)
        decimals--;
    snprintf(text, NUMBER_SIZE, "%s%.41s.%0*d", value < 0 ? "-" : "",
             format_value(digits, whole < 0 ? -whole : whole), decimals, fraction);
    return text;
}

/* With at most so many decimals, no zeros at their end, and no sign on a zero. */
static char *format_fixed(char text[NUMBER_SIZE], double value, int decimals, const char *unit)
{
    snprintf(text, NUMBER_SIZE - 8, "%.*f", decimals, value);
    char *end = text + strlen(text);

    if (strchr(text, '.')) {
        while (end[-1] == '0')
            end--;
        if (end[-1] == '.')
            end--;
    }
    if (end - text == 2 && !memcmp(text, "-0", 2))
        end = mempcpy(text, "0", 1);
    snprintf(end, 8, "%s", unit);
    return text;
}

/* How many decimals show three significant digits. */
static int decimals_for(double value)
{
    int decimals = 0;

    for (double size = __builtin_fabs(value); size && size < 99.95 && decimals < 12; size *= 10)
        decimals++;
    return decimals;
}

char *format_real(char text[NUMBER_SIZE], double value)
{
    int decimals = decimals_for(value);

    return format_fixed(text, value, decimals > 3 ? decimals : 3, "");
}

/* Each unit is steps[i] times the one before it. */
static char *format_in_steps(char text[NUMBER_SIZE], double value, const char *const *units,
                             const double *steps)
{
    for (; units[1] && __builtin_isfinite(value) && __builtin_fabs(value) >= *steps - 0.5;
         units++) {
        value /= *steps;
        steps++;
    }
    return format_fixed(text, value, decimals_for(value), *units);
}

char *format_scaled(char text[NUMBER_SIZE], double value)
{
    return format_in_steps(text, value, (const char *[]){"", "k", "M", "G", "T", "P", "E", NULL},
                           (double[]){1e3, 1e3, 1e3, 1e3, 1e3, 1e3});
}

char *format_duration(char text[NUMBER_SIZE], double duration)
{
    return format_in_steps(text, duration,
                           (const char *[]){"ns", "us", "ms", "s", "m", "h", "d", NULL},
                           (double[]){1e3, 1e3, 1e3, 60, 60, 24});
}

char *format_in_unit(char text[NUMBER_SIZE], double value, enum unit unit)
{
    if (unit == UNIT_BYTES)
        return format_in_steps(text, value, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL},
                               (double[]){1024, 1024, 1024, 1024});
    return unit == UNIT_NANOSECONDS ? format_duration(text, value) : format_scaled(text, value);
}

char *format_size(char text[NUMBER_SIZE], int64_t bytes)
{
    return format_in_steps(text, (double)bytes, (const char *[]){"B", "K", "M", "G", "T", NULL},
                           (double[]){1024, 1024, 1024, 1024});
}

/* ctr-trace prints a million times a second, so the latest date is kept in place of strftime(). */
char *format_time(char text[NUMBER_SIZE], int64_t time)
{
    static char date[NUMBER_SIZE / 2];
    static time_t dated;
    int64_t fraction = time % SECOND;
    time_t seconds = time / SECOND - (fraction < 0);
    struct tm parts;

    if (seconds != dated || !*date)
        strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    dated = seconds;
    char *digit = stpcpy(stpcpy(text, date), ".000000Z") - 1;

    for (int64_t rest = (fraction + SECOND) % SECOND / 1000; rest; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    return text;
}
