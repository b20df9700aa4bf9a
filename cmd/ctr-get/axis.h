/* Chooses round numbers and times for a chart's axes, and labels them. */
#ifndef CTR_GET_AXIS_H
#define CTR_GET_AXIS_H

#include "common/base/numbers.h"

#include <stdbool.h>
#include <stddef.h>

#define MOST_TICKS 10

struct axis_unit {
    enum unit measure;
    bool per_second;
};

struct value_axis {
    size_t count; /* at least 2; the first and the last are the axis's ends */
    double ticks[MOST_TICKS];
    char labels[MOST_TICKS][NUMBER_SIZE];
};

struct time_axis {
    size_t count;
    int64_t ticks[MOST_TICKS];
    char labels[MOST_TICKS][NUMBER_SIZE]; /* in local time */
};

/*
 * Takes in both numbers; and 0, unless that would leave them hard to tell apart. If low is above
 * high, there are none.
 */
void choose_value_axis(struct value_axis *axis, struct axis_unit unit, double low, double high);

/* The ticks lie between the two times. */
void choose_time_axis(struct time_axis *axis, int64_t since, int64_t until);

#endif
