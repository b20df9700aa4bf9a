/* A number that was read off an answer, with its unit. A zeroed one is no number at all. */
#ifndef COMMON_ASK_NUMBER_H
#define COMMON_ASK_NUMBER_H

#include "common/base/numbers.h"
#include "snapshot/statistic.h"

struct number {
    enum number_type {
        NUMBER_NONE,    /* as for the p99 of no observations */
        NUMBER_WHOLE,   /* integer */
        NUMBER_DECIMAL, /* integer billionths */
        NUMBER_REAL,    /* real */
    } type;
    enum unit unit;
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

/* A timer's times are nanoseconds. For the rest, the last word of the name says: ns, or bytes. */
enum unit statistic_unit(struct ctr_statistic statistic, const struct ctr_series *series);

/* Whether it is a quantile, a mean or an extreme, which a long lifetime would hardly let move. */
bool describes_observations(struct ctr_statistic statistic);

#endif
