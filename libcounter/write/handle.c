/* Handles of counters and gauges: the exported updates, and reading back. */
#include "write/handle.h"

#include "write/cells.h"
#include "write/loss.h"
#include "write/stripe.h"
#include "write/thread.h"
#include "write/writer.h"

struct ctr_handle ctr_sink = CTR_SINK_HANDLE;

_Static_assert(CTR_LAYOUT_SLOTS * sizeof(uint64_t) == 1 << CTR_STRIPE_BITS_, "programs inline it");

void ctr_handle_bind_to(struct ctr_handle *handle, uintptr_t cell, uint32_t slot)
{
    intptr_t area = ctr_stripe_rseq_offset();

    store_relaxed(&handle->cell, cell);
    store_relaxed(&handle->stripes, ctr_own_header()->stripes);
    publish(&handle->rseq_offset, area ? area : CTR_NO_RSEQ_);
    publish(&handle->state, CTR_HANDLE_BOUND + slot);
}

static uint64_t *cells_of(const struct ctr_handle *handle)
{
    return (uint64_t *)load_relaxed(&handle->cell);
}

void ctr_handle_add(struct ctr_handle *handle, int64_t amount)
{
    if (ctr_handle_is_published(handle))
        ctr_cells_add(cells_of(handle), amount);
}

void ctr_handle_refuse(struct ctr_handle *handle)
{
    if (ctr_handle_is_published(handle))
        ctr_note_loss_of(ctr_record_of(handle), CTR_LAYOUT_NEGATIVE);
}

/* The header has these inline. Other languages call them here. */
void ctr_counter_add(struct ctr_counter *counter, int64_t amount)
{
    if (likely(amount >= 0))
        ctr_add(&counter->handle, amount);
    else
        ctr_handle_refuse(&counter->handle);
}

void ctr_gauge_add(struct ctr_gauge *gauge, int64_t amount)
{
    ctr_add(&gauge->handle, amount);
}

void ctr_gauge_sub(struct ctr_gauge *gauge, int64_t amount)
{
    ctr_add(&gauge->handle, ctr_negate_(amount));
}

void ctr_process_gauge_add(struct ctr_process_gauge *gauge, int64_t amount)
{
    ctr_update_share_(&gauge->handle, amount, false);
}

void ctr_process_gauge_sub(struct ctr_process_gauge *gauge, int64_t amount)
{
    ctr_update_share_(&gauge->handle, ctr_negate_(amount), false);
}

static int64_t sum_of(struct ctr_handle *handle)
{
    return ctr_handle_is_published(handle) ? ctr_cells_get(cells_of(handle), handle) : 0;
}

int64_t ctr_counter_get(struct ctr_counter *counter)
{
    return sum_of(&counter->handle);
}

int64_t ctr_gauge_get(struct ctr_gauge *gauge)
{
    return sum_of(&gauge->handle);
}

void ctr_gauge_set(struct ctr_gauge *gauge, int64_t value)
{
    if (ctr_handle_is_published(&gauge->handle))
        ctr_cells_set(cells_of(&gauge->handle), &gauge->handle, value);
}
