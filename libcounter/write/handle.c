/* A handle's cells, and so counters and gauges: the exported updates, and reading back. */
#define CTR_UPDATE_ /* emit the header's inline updates here */
#include <libcounter.h>

#include "write/handle.h"
#include "write/stripe.h"
#include "write/writer.h"

struct ctr_handle ctr_sink = CTR_SINK_HANDLE;

void ctr_handle_bind_slot(struct ctr_handle *handle, struct ctr_layout_block *block, uint32_t slot)
{
    intptr_t area = ctr_stripe_rseq_offset();

    _Static_assert(sizeof block->cells[0] == 1 << CTR_STRIPE_BITS_, "programs inline it");
    store_relaxed(&handle->cell, (uintptr_t)&block->cells[1][slot]);
    store_relaxed(&handle->stripes, ctr_own_header()->stripes);
    publish(&handle->rseq_offset, area ? area : CTR_NO_RSEQ_);
    publish(&handle->state, CTR_HANDLE_BOUND);
}

static uint64_t *cell_on(const struct ctr_handle *handle, ptrdiff_t stripe)
{
    return (uint64_t *)load_relaxed(&handle->cell) + stripe * CTR_LAYOUT_SLOTS;
}

static uint64_t *base_of(const struct ctr_handle *handle)
{
    return cell_on(handle, -1);
}

void ctr_handle_add(struct ctr_handle *handle, int64_t amount)
{
    if (ctr_handle_is_published(handle))
        add_relaxed(cell_on(handle, ctr_stripe_for_atomic(ctr_own_header())), amount);
}

static uint64_t sum_stripes(const struct ctr_handle *handle)
{
    uint32_t stripes = ctr_layout_stripes(ctr_own_header());
    uint64_t sum = 0;

    for (uint32_t stripe = 0; stripe < stripes; stripe++)
        sum += load_relaxed(cell_on(handle, stripe));
    return sum;
}

int64_t ctr_handle_get(struct ctr_handle *handle)
{
    if (!ctr_handle_is_published(handle))
        return 0;
    return load_relaxed(base_of(handle)) + sum_stripes(handle);
}

/* Another CPU's stripe is not ours to write, so the base makes up the difference. */
void ctr_handle_set(struct ctr_handle *handle, int64_t value)
{
    if (ctr_handle_is_published(handle))
        store_relaxed(base_of(handle), value - sum_stripes(handle));
}

int64_t ctr_counter_get(struct ctr_counter *counter)
{
    return ctr_handle_get(&counter->handle);
}

int64_t ctr_gauge_get(struct ctr_gauge *gauge)
{
    return ctr_handle_get(&gauge->handle);
}

void ctr_gauge_set(struct ctr_gauge *gauge, int64_t value)
{
    ctr_handle_set(&gauge->handle, value);
}
