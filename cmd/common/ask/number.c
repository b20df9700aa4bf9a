/* Gives a statistic its unit. */
#include "common/ask/number.h"

#include "common/base/list.h"
#include "common/base/text.h"

#include <math.h>
#include <string.h>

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
        return (struct number){.type = NUMBER_WHOLE, .integer = value / CTR_BILLION};
    return (struct number){.type = NUMBER_DECIMAL, .integer = value};
}

/* A name's last word gives its unit. Those with a prefix are what ctr-run measures. */
static const struct unit_word {
    const char *prefix, *word;
    enum unit unit;
} unit_words[] = {
    {"", "bytes", UNIT_BYTES},
    {"", "ns", UNIT_NANOSECONDS},
    {"run.peak_", "memory", UNIT_BYTES},
    {"run.", "time", UNIT_NANOSECONDS},
    {"perf.", "clock", UNIT_NANOSECONDS},
};

static enum unit unit_in_name(const char *name)
{
    const char *word = name + strlen(name);

    while (word > name && word[-1] != '.' && word[-1] != '_')
        word--;
    /* This is done for each row of a listing, and the first letter rules out nearly all. */
    for (const struct unit_word *each = unit_words; each < unit_words + LENGTH(unit_words); each++)
        if (*word == *each->word && !strcmp(word, each->word) && starts_with(name, each->prefix))
            return each->unit;
    return UNIT_NONE;
}

enum unit statistic_unit(struct ctr_statistic statistic, const struct ctr_series *series)
{
    /* These are a histogram's statistics that are in the unit of what it observes. */
    bool is_of_observations = ctr_statistic_is_time(statistic, CTR_KIND_TIMER);

    if (statistic.type == CTR_STAT_SET ||
        (ctr_has_distribution(series->kind) && !is_of_observations))
        return UNIT_NONE;
    if (series->kind == CTR_KIND_TIMER || series->is_time)
        return UNIT_NANOSECONDS;
    return unit_in_name(series->name);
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
        number = derived_number(series, number.integer);
    else if (series->is_value ||
             (series->kind == CTR_KIND_GAUGE && statistic.type == CTR_STAT_MEAN))
        number.type = NUMBER_DECIMAL;
    number.unit = statistic_unit(statistic, series);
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

bool describes_observations(struct ctr_statistic statistic)
{
    return ctr_statistic_is_extreme(statistic) || statistic.type == CTR_STAT_MEAN ||
           statistic.type == CTR_STAT_QUANTILE;
}
