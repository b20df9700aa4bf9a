/*
 * Keeps a timer's slowest spans, in the table of format/slowest.h. Each row of the timer remembers
 * how slow a span has to be for that, and until when, so most spans cost only two comparisons.
 * All is safe in a signal handler.
 */
#ifndef CTR_WRITE_SLOWEST_H
#define CTR_WRITE_SLOWEST_H

#include "format/slowest.h"
#include "write/histogram.h"

/* The timer's table, made if need be; NULL if the arena is full. May set errno. */
struct ctr_layout_slowest *ctr_slowest_table(struct ctr_writer *writer,
                                             struct ctr_layout_histogram *shared);

/* Whether a span that was observed in a row is worth ctr_slowest_keep(). now is in ticks. */
static inline bool ctr_may_be_slowest(struct ctr_layout_row *row, int64_t nanoseconds, uint64_t now)
{
    return nanoseconds > load_relaxed(&row->slow_above) || now >= load_relaxed(&row->slow_until);
}

/* Keeps the span if it is among the slowest. note may be NULL. It keeps errno. */
__attribute__((cold)) void ctr_slowest_keep(struct ctr_rows *rows, struct ctr_layout_row *row,
                                            int64_t nanoseconds, const char *note);

#endif
