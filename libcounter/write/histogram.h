/* A histogram as one process sees it, and the observation that timers share. */
#ifndef CTR_WRITE_HISTOGRAM_H
#define CTR_WRITE_HISTOGRAM_H

#include "write/handle.h"
#include "write/loss.h"
#include "write/rseq.h"
#include "write/trie.h"

/* What the data field of a histogram's or a timer's handle points to. */
struct ctr_rows {
    struct ctr_handle open; /* a timer's open spans, as a gauge */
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

/* The value; or 0 for a negative one, of which readers are told. */
static inline int64_t ctr_observable(const struct ctr_rows *rows, int64_t value)
{
    if (likely(value >= 0))
        return value;
    ctr_note_loss_of(rows->record, CTR_LAYOUT_NEGATIVE);
    return 0;
}

/* Adds to the word at this offset of a row, by rseq or atomically. Returns the row, or NULL. */
struct ctr_layout_row *ctr_rows_add(struct ctr_rows *rows, size_t field, uint64_t amount);

/* The adds that an observation is made of, in the order in which they are done. */
enum ctr_observation_add {
    CTR_ADD_TO_BUCKET = 1 << 0,
    CTR_ADD_TO_SUM = 1 << 1,
    CTR_ADD_TO_BELOW_FLOOR = 1 << 2,
    CTR_USUAL_ADDS = CTR_ADD_TO_BUCKET | CTR_ADD_TO_SUM,
};

/*
 * Does some of the adds for a value that is not negative, wherever the thread is running. Returns
 * the row, or NULL if the arena is full.
 */
struct ctr_layout_row *ctr_rows_observe_slowly(struct ctr_rows *rows, int64_t value, unsigned adds);

/*
 * Tries the usual case: a value within min and max, on a CPU that has its row. Returns 0 and sets
 * used, or returns the adds that are left for ctr_rows_observe_slowly(). It calls nothing, so a
 * caller that ends with its slow path needs no stack frame.
 */
static inline __attribute__((always_inline)) unsigned
ctr_rows_observe_quickly(struct ctr_rows *rows, int64_t value, bool below_floor,
                         struct ctr_layout_row **used)
{
    unsigned last = below_floor ? CTR_ADD_TO_BELOW_FLOOR : 0;
    long area = rows->rseq_offset;
    uint32_t cpu = ctr_rseq_cpu(area);
    struct ctr_layout_histogram *shared = rows->shared;
    struct ctr_layout_row *row;

    if (unlikely(cpu >= rows->rseq_stripes || !(row = follow(&rows->on[cpu])) ||
                 value < load_relaxed(&shared->min) || value > load_relaxed(&shared->max) ||
                 !ctr_rseq_add_on(area, cpu, &row->buckets[ctr_bucket_of(value)], 1)))
        return CTR_USUAL_ADDS | last;
    if (unlikely(!ctr_rseq_add_on(area, cpu, &row->sum, value)))
        return CTR_ADD_TO_SUM | last;
    if (below_floor && unlikely(!ctr_rseq_add_on(area, cpu, &row->below_floor, 1)))
        return CTR_ADD_TO_BELOW_FLOOR;
    ctr_rseq_finish(area);
    *used = row;
    return 0;
}

#endif
