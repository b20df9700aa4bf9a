/* A number that was read off an answer, with its unit. A zeroed one is no number at all. */
#ifndef COMMON_ASK_NUMBER_H
#define COMMON_ASK_NUMBER_H

#include "snapshot/statistic.h"

struct number {
    enum number_type {
        NUMBER_NONE,     /* as for the p99 of no observations */
        NUMBER_WHOLE,    /* integer */
        NUMBER_DURATION, /* integer nanoseconds */
        NUMBER_DECIMAL,  /* integer billionths */
        NUMBER_REAL,     /* real */
    } type;
    union {
        ctr_value integer;
        double real;
    };
};

/* A statistic of one of a series' readings, which may be NULL. */
struct number statistic_number(struct ctr_statistic statistic, const struct ctr_series *series,
                               const struct ctr_reading *reading);

/* NAN for no number. */
long double number_as_real(struct number number);

/* A number as the reading of a derived series, which statistic_number() gives back. */
ctr_value derived_value(struct number number);

/* Whether a statistic is known to be a time. Most counters and gauges have no unit that we know. */
bool holds_nanoseconds(struct ctr_statistic statistic, const struct ctr_series *series);

#endif
