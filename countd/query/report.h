/* Turns a view into a snapshot. */
#ifndef COUNTD_QUERY_REPORT_H
#define COUNTD_QUERY_REPORT_H

#include "query/view.h"

/* Increases from the view's sample until now, and the marks made since. */
void report_window(const struct view *view, struct ctr_snapshot *snapshot);

/* Totals at the view's sample, or now if it has not been moved, with the marks from first_mark. */
void report_totals(const struct view *view, int64_t first_mark, struct ctr_snapshot *snapshot);

#endif
