/*
 * Cuts a range, and the time before it, into steps that are counted from its edges. Steps on the
 * clock's multiples would not do for comparing the two, since one would straddle the range's start.
 */
#ifndef COMMON_HISTORY_REPORT_STEPS_H
#define COMMON_HISTORY_REPORT_STEPS_H

#include "common/history/report/range.h"

struct range_edges {
    struct range_edge *items; /* the latest first */
    size_t count, capacity;
};

/* Adds the edges of the period's even steps: the range's own two, and the nearest samples. */
void cut_evenly(struct range_edges *edges, const struct sample_range *range,
                const struct period *period);

#endif
