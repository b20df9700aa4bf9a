/* Handles of counters and gauges: the exported updates, and reading back. */
#define CTR_UPDATE_ /* emit the header's inline updates here */
#include <libcounter.h>

#include "write/cells.h"
#include "write/handle.h"
#include "write/loss.h"
#include "write/stripe.h"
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
    if (!ctr_handle_is_published(handle))
        return;

    uint32_t slot = load_relaxed(&handle->state) - CTR_HANDLE_BOUND;

    ctr_note_loss_of(follow(&ctr_block_of(cells_of(handle), slot)->records[slot]),
                     CTR_LAYOUT_NEGATIVE);
}

static int64_t sum_of(struct ctr_handle *handle)
{
    return ctr_handle_is_published(handle) ? ctr_cells_get(cells_of(handle)) : 0;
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
        ctr_cells_set(cells_of(&gauge->handle), value);
}
