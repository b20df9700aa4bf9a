/* Gives a statistic its unit. */
#include "common/query/number.h"

#include <math.h>

struct number statistic_number(struct ctr_statistic statistic, const struct ctr_series *series,
                               const struct ctr_reading *reading)
{
    struct number number = {NUMBER_WHOLE};

    bool applies = ctr_statistic_applies(statistic, series->kind) ||
                   (series->kind == CTR_KIND_GAUGE && ctr_statistic_is_extreme(statistic));

    if (!reading || !applies || !ctr_statistic_get(statistic, reading, &number.integer))
        return (struct number){NUMBER_NONE};
    if (series->is_value)
        number.type = NUMBER_DECIMAL;
    else if (ctr_statistic_is_time(statistic, series->kind))
        number.type = NUMBER_DURATION;
    return number;
}

double number_as_real(struct number number)
{
    switch (number.type) {
    case NUMBER_NONE:
        return NAN;
    case NUMBER_REAL:
        return number.real;
    case NUMBER_DECIMAL:
        return (double)number.integer / CTR_BILLION;
    default:
        return (double)number.integer;
    }
}
