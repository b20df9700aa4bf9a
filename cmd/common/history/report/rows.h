/* Reads a selection's series and marks at some samples, into a snapshot. */
#ifndef COMMON_HISTORY_REPORT_ROWS_H
#define COMMON_HISTORY_REPORT_ROWS_H

#include "common/history/report/selection.h"
#include "snapshot/sort.h"

/* What is being reported. after and through are samples, and the second may be NOW. */
struct report_span {
    int64_t after, through;
    bool wants_extremes; /* and means, of gauges, over the samples after the first edge */
    bool wants_absent;   /* a gauge that is gone by the end is given as 0, for its extremes */
    bool lends_text; /* the ledger will not change while the snapshot lasts, so it need not copy */
    int64_t since, until; /* an increase's edges by the wall clock, for the slowest spans */
    const struct resolution *hung_among; /* the samples by which to find hung spans; or NULL */
    int64_t until_clock;                 /* for those: its end by the monotonic clock */
    struct ctr_row_order *order;         /* that of the step before, for a history; or NULL */
    unsigned kinds; /* a bit for each kind of series, to give only those and no marks; or 0 */
    int64_t present_weight; /* if it goes through NOW: the milliseconds that that stands for */
};

/* Increases over the span, gauges as they were at its end, and the marks made in it. */
void report_increases(const struct selection *selection, struct past_reader *past,
                      struct report_span span, struct ctr_snapshot *snapshot);

/*
 * Totals at the span's end, and the marks made in it. With after at 0 those are the newest few of
 * each program, however old.
 */
void report_totals(const struct selection *selection, struct past_reader *past,
                   struct report_span span, struct ctr_snapshot *snapshot);

/* What each live arena held when it was last read; and each ended one, if the request wants. */
void report_present(const struct selection *selection, struct past_reader *past,
                    struct ctr_snapshot *snapshot);

/* Every mark of the span, and no series. */
void report_marks(const struct selection *selection, struct past_reader *past,
                  struct report_span span, struct ctr_snapshot *snapshot);

#endif
