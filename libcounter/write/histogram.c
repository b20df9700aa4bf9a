/* Histograms: a row of buckets for each stripe that observes, made when it first does. */
#include "write/histogram.h"

#include <errno.h>

#include "write/allocator.h"
#include "write/cells.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/stripe.h"

/* A debugger's single steps abort every try, so there must be a last one. */
#define RSEQ_TRIES 3

/* With no room, asking again at each observation would be a system call each. */
#define FAILURES_PER_RETRY 4096

/* The first of the stripes that take atomic adds. */
static uint32_t fallback_stripe(const struct ctr_layout_header *header)
{
    return header->spares ? header->stripes : 0;
}

struct ctr_layout_row *ctr_reserve_row(struct ctr_writer *writer,
                                       struct ctr_layout_histogram *shared)
{
    return ctr_allocate_once(writer, &shared->rows[fallback_stripe(ctr_header_of(writer))],
                             sizeof(struct ctr_layout_row));
}

struct ctr_rows *ctr_rows_new(const struct ctr_series_parts *parts)
{
    struct ctr_layout_header *header = ctr_own_header();
    struct ctr_rows *rows =
        ctr_private_allocate(sizeof *rows + ctr_layout_stripes(header) * sizeof *rows->on);

    if (!rows)
        return NULL;
    *rows = (struct ctr_rows){
        .shared = parts->part,
        .header = header,
        .rseq_offset = ctr_stripe_rseq_offset(),
        .rseq_stripes = header->spares ? header->stripes : 0,
        .record = parts->offset,
    };
    ctr_handle_bind_to(&rows->open, (uintptr_t)ctr_cells_of(parts->block, parts->record->slot),
                       parts->record->slot);
    return rows;
}

static struct ctr_layout_row *map_row(struct ctr_rows *rows, uint32_t stripe, bool may_add)
{
    uint32_t *link = &rows->shared->rows[stripe];
    struct ctr_layout_row *row = NULL;
    int saved_errno = errno;

    ctr_pin_arena();
    if (may_add || follow(link))
        row = ctr_allocate_once(ctr_own_writer, link, sizeof *row);
    if (row)
        publish(&rows->on[stripe], row);
    ctr_unpin_arena();
    errno = saved_errno;
    return row;
}

static struct ctr_layout_row *row_for(struct ctr_rows *rows, uint32_t stripe)
{
    struct ctr_layout_row *row = follow(&rows->on[stripe]);

    if (row)
        return row;

    bool may_add = load_relaxed(&rows->failures) % FAILURES_PER_RETRY == 0;

    if (may_add || load_relaxed(&rows->shared->rows[stripe]))
        row = map_row(rows, stripe, may_add);
    if (!row)
        add_relaxed(&rows->failures, 1);
    return row;
}

static uint64_t *word_at(struct ctr_layout_row *row, size_t field)
{
    return (uint64_t *)((char *)row + field);
}

struct ctr_layout_row *ctr_rows_add(struct ctr_rows *rows, size_t field, uint64_t amount)
{
    struct ctr_layout_row *row;

    for (int try = 0; try < RSEQ_TRIES; try++) {
        uint32_t cpu = ctr_rseq_cpu(rows->rseq_offset);

        row = cpu < rows->rseq_stripes ? row_for(rows, cpu) : NULL;
        if (!row)
            break;
        if (ctr_rseq_add_on(rows->rseq_offset, cpu, word_at(row, field), amount)) {
            ctr_rseq_finish(rows->rseq_offset);
            return row;
        }
    }
    row = row_for(rows, ctr_stripe_for_atomic(rows->header));
    if (!row)
        row = row_for(rows, fallback_stripe(rows->header));
    if (row)
        add_relaxed(word_at(row, field), amount);
    return row;
}

void ctr_histogram_widen(struct ctr_layout_histogram *shared, int64_t value)
{
    int64_t min = load_relaxed(&shared->min), max = load_relaxed(&shared->max);

    while (value < min && !compare_and_swap(&shared->min, &min, value))
        continue;
    while (value > max && !compare_and_swap(&shared->max, &max, value))
        continue;
}

struct ctr_layout_row *ctr_rows_observe_slowly(struct ctr_rows *rows, int64_t value, unsigned adds)
{
    size_t bucket =
        offsetof(struct ctr_layout_row, buckets) + ctr_bucket_of(value) * sizeof(uint64_t);
    struct ctr_layout_row *row = NULL;

    if (adds & CTR_ADD_TO_BUCKET) {
        ctr_histogram_widen(rows->shared, value);
        row = ctr_rows_add(rows, bucket, 1);
        if (!row) {
            ctr_note_loss_of(rows->record, CTR_LAYOUT_DROPPED);
            return NULL;
        }
        /* If that add waited for ctr_detach(), the bounds were widened in the old arena. */
        ctr_histogram_widen(rows->shared, value);
    }
    if (adds & CTR_ADD_TO_SUM)
        row = ctr_rows_add(rows, offsetof(struct ctr_layout_row, sum), value);
    if (adds & CTR_ADD_TO_BELOW_FLOOR)
        row = ctr_rows_add(rows, offsetof(struct ctr_layout_row, below_floor), 1);
    return row;
}

static __attribute__((noinline)) void observe_unusually(struct ctr_handle *handle, int64_t value)
{
    struct ctr_rows *rows = ctr_rows_of(handle);

    if (rows)
        ctr_rows_observe_slowly(rows, ctr_observable(rows, value), CTR_USUAL_ADDS);
}

/* Every call from here is a jump, so it needs no frame. */
void ctr_histogram_observe(struct ctr_histogram *histogram, int64_t value)
{
    struct ctr_rows *rows = follow(&histogram->handle.data);

    if (unlikely(!rows || value < 0)) {
        observe_unusually(&histogram->handle, value);
        return;
    }

    struct ctr_layout_row *row;
    unsigned adds_left = ctr_rows_observe_quickly(rows, value, false, &row);

    if (unlikely(adds_left))
        ctr_rows_observe_slowly(rows, value, adds_left);
}

static int64_t count_observations(struct ctr_rows *rows)
{
    uint64_t count = 0;

    for (uint32_t stripe = 0; rows && stripe < ctr_layout_stripes(rows->header); stripe++) {
        struct ctr_layout_row *row = map_row(rows, stripe, false);

        for (unsigned bucket = 0; row && bucket < CTR_BUCKETS; bucket++)
            count += load_relaxed(&row->buckets[bucket]);
    }
    return count;
}

int64_t ctr_histogram_get(struct ctr_histogram *histogram)
{
    return count_observations(ctr_rows_of(&histogram->handle));
}

int64_t ctr_timer_get(struct ctr_timer *timer)
{
    return count_observations(ctr_rows_of(&timer->handle));
}
