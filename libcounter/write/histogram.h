/* A histogram as one process sees it, and the observation that timers share. */
#ifndef CTR_WRITE_HISTOGRAM_H
#define CTR_WRITE_HISTOGRAM_H

#include "write/handle.h"
#include "write/rseq.h"
#include "write/trie.h"

/* What the data field of a histogram's or a timer's handle points to. */
struct ctr_rows {
    struct ctr_layout_histogram *shared;
    struct ctr_layout_header *header;
    int32_t rseq_offset;
    uint32_t rseq_stripes;       /* 0 without rseq */
    uint32_t record;             /* its offset */
    uint32_t failures;           /* attempts to allocate a row that found the arena full */
    struct ctr_layout_row *on[]; /* by stripe; NULL until this process has used it */
};

/* Returns NULL for lack of memory. */
struct ctr_rows *ctr_rows_new(const struct ctr_series_parts *parts);

/*
 * Makes sure of the row that an observation falls back on when the arena has no room for its CPU's.
 * Returns it, or NULL if the arena is full already. May set errno.
 */
struct ctr_layout_row *ctr_reserve_row(struct ctr_writer *writer,
                                       struct ctr_layout_histogram *shared);

/* Makes min and max cover a value, which must be done before its bucket is added to. */
void ctr_histogram_widen(struct ctr_layout_histogram *shared, int64_t value);

/* Binds the handle if need be. Returns NULL for a sink. */
static inline struct ctr_rows *ctr_rows_of(struct ctr_handle *handle)
{
    struct ctr_rows *rows = follow(&handle->data);

    if (unlikely(!rows) && ctr_handle_is_published(handle))
        rows = follow(&handle->data);
    return rows;
}

/* Adds to the word at this offset of a row, by rseq or atomically. Returns the row, or NULL. */
struct ctr_layout_row *ctr_rows_add(struct ctr_rows *rows, size_t field, uint64_t amount);

/* Observes a value that is not negative. Returns the row, or NULL if the arena is full. */
struct ctr_layout_row *ctr_rows_observe_slowly(struct ctr_rows *rows, int64_t value,
                                               bool below_floor);

/* The same. The usual case, within min and max and on a CPU that has its row, is two adds. */
static inline __attribute__((always_inline)) struct ctr_layout_row *
ctr_rows_observe(struct ctr_rows *rows, int64_t value, bool below_floor)
{
    long area = rows->rseq_offset;
    uint32_t cpu = ctr_rseq_cpu(area);
    struct ctr_layout_row *row;

    if (unlikely(cpu >= rows->rseq_stripes || !(row = follow(&rows->on[cpu])) ||
                 value < load_relaxed(&rows->shared->min) ||
                 value > load_relaxed(&rows->shared->max) ||
                 !ctr_rseq_add_on(area, cpu, &row->buckets[ctr_bucket_of(value)], 1)))
        return ctr_rows_observe_slowly(rows, value, below_floor);
    if (unlikely(!ctr_rseq_add_on(area, cpu, &row->sum, value)))
        ctr_rows_add(rows, offsetof(struct ctr_layout_row, sum), value);
    if (below_floor && unlikely(!ctr_rseq_add_on(area, cpu, &row->below_floor, 1)))
        ctr_rows_add(rows, offsetof(struct ctr_layout_row, below_floor), 1);
    return row;
}

#endif
