/* Draws a series over time, in text. */
#ifndef CTR_GET_CHART_H
#define CTR_GET_CHART_H

#include "common/print/table.h"

struct point {
    int64_t time;
    struct cell cell; /* a number, or empty */
    bool gap, mark;
};

/* Prints nothing if no point has a number. */
void draw_chart(const struct output *output, const char *title, const struct point *points,
                size_t count);

#endif
