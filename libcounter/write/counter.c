/* Counters and gauges: the exported updates, the atomic add, and reading back. */
#define CTR_UPDATE_ /* emit the header's inline updates here */
#include <libcounter.h>

#include "write/allocator.h"
#include "write/handle.h"
#include "write/stripe.h"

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

static int64_t get(struct ctr_handle *handle)
{
    return ctr_handle_is_published(handle) ? load_relaxed(base_of(handle)) + sum_stripes(handle)
                                           : 0;
}

int64_t ctr_counter_get(struct ctr_counter *counter)
{
    return get(&counter->handle);
}

int64_t ctr_gauge_get(struct ctr_gauge *gauge)
{
    return get(&gauge->handle);
}

/* Another CPU's stripe is not ours to write, so the base makes up the difference. */
void ctr_gauge_set(struct ctr_gauge *gauge, int64_t value)
{
    if (ctr_handle_is_published(&gauge->handle))
        store_relaxed(base_of(&gauge->handle), value - sum_stripes(&gauge->handle));
}
