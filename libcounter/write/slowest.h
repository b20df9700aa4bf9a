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

/* The rest of ctr_slowest_offer(). It keeps errno. */
__attribute__((cold)) void ctr_slowest_keep(struct ctr_rows *rows, struct ctr_layout_row *row,
                                            int64_t nanoseconds, const char *note);

/* For a span that has just been observed in that row. now is in ticks, and note may be NULL. */
static inline __attribute__((always_inline)) void ctr_slowest_offer(struct ctr_rows *rows,
                                                                    struct ctr_layout_row *row,
                                                                    int64_t nanoseconds,
                                                                    uint64_t now, const char *note)
{
    if (unlikely(nanoseconds > load_relaxed(&row->slow_above) ||
                 now >= load_relaxed(&row->slow_until)))
        ctr_slowest_keep(rows, row, nanoseconds, note);
}

#endif
