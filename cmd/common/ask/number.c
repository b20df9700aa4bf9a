/* Gives a statistic its unit. */
#include "common/ask/number.h"

#include "common/base/list.h"

#include <fnmatch.h>
#include <math.h>

/* A derived series holds billionths, and these for what is no such number. */
#define DERIVED_NONE CTR_VALUE_MIN
#define DERIVED_INFINITY CTR_VALUE_MAX

ctr_value derived_value(struct number number)
{
    ctr_value value = number.integer;

    if (number.type == NUMBER_NONE)
        return DERIVED_NONE;
    if (number.type == NUMBER_DECIMAL ||
        (number.type != NUMBER_REAL && !__builtin_mul_overflow(value, CTR_BILLION, &value)))
        return value;
    return number_as_real(number) > 0 ? DERIVED_INFINITY : -DERIVED_INFINITY;
}

static struct number derived_number(const struct ctr_series *series, ctr_value value)
{
    if (value == DERIVED_NONE)
        return (struct number){.type = NUMBER_NONE};
    if (value == DERIVED_INFINITY || value == -DERIVED_INFINITY)
        return (struct number){.type = NUMBER_REAL, .real = value > 0 ? INFINITY : -INFINITY};
    if (series->is_time)
        return (struct number){.type = NUMBER_DURATION, .integer = value / CTR_BILLION};
    return (struct number){.type = NUMBER_DECIMAL, .integer = value};
}

bool holds_nanoseconds(struct ctr_statistic statistic, const struct ctr_series *series)
{
    static const char *const names[] = {"run.*_time", "perf.*_clock", "*[._]ns"};

    if (ctr_has_distribution(series->kind))
        return ctr_statistic_is_time(statistic, series->kind);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (!fnmatch(names[i], series->name, 0))
            return true;
    return series->is_time;
}

struct number statistic_number(struct ctr_statistic statistic, const struct ctr_series *series,
                               const struct ctr_reading *reading)
{
    struct number number = {.type = NUMBER_WHOLE};

    bool applies = ctr_statistic_applies(statistic, series->kind) ||
                   (series->kind == CTR_KIND_GAUGE && ctr_statistic_describes_level(statistic));

    if (!reading || !applies || !ctr_statistic_get(statistic, reading, &number.integer))
        return (struct number){.type = NUMBER_NONE};
    if (series->is_derived)
        return derived_number(series, number.integer);
    if (series->is_value || (series->kind == CTR_KIND_GAUGE && statistic.type == CTR_STAT_MEAN))
        number.type = NUMBER_DECIMAL;
    else if (ctr_statistic_is_time(statistic, series->kind))
        number.type = NUMBER_DURATION;
    return number;
}

long double number_as_real(struct number number)
{
    switch (number.type) {
    case NUMBER_NONE:
        return NAN;
    case NUMBER_REAL:
        return number.real;
    case NUMBER_DECIMAL:
        return (long double)number.integer / CTR_BILLION;
    default:
        return (long double)number.integer;
    }
}
