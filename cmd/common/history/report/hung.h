/* Finds the spans that have stayed open in a range in which none of their timer's has ended. */
#ifndef COMMON_HISTORY_REPORT_HUNG_H
#define COMMON_HISTORY_REPORT_HUNG_H

#include "common/history/report/draft.h"

/* A timer's history, or that of an instance's share of it. */
struct timer_history {
    const struct program_draft *draft;
    const struct series *series;
    const struct instance *instance;
};

/* count is how many had ended by the range's start. Sets how many of spans hang, and for how long.
 */
void find_hung_spans(const struct timer_history *timer, ctr_value count,
                     struct ctr_distribution *spans);

#endif
