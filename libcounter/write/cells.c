/* Adds to, sums and sets a slot of the process's own arena. */
#include "write/cells.h"

#include "write/atomic.h"
#include "write/pin.h"
#include "write/stripe.h"
#include "write/writer.h"

/* Where the base is, from the cell in stripe 0. */
#define BASE (-(ptrdiff_t)CTR_LAYOUT_SLOTS)

void ctr_cells_add(uint64_t *cells, int64_t amount)
{
    size_t stripe = ctr_stripe_for_atomic(ctr_own_header());

    add_relaxed(&cells[stripe * CTR_LAYOUT_SLOTS], amount);
}

static uint64_t sum_stripes(const uint64_t *cells)
{
    size_t stripes = ctr_layout_stripes(ctr_own_header());
    uint64_t sum = 0;

    for (size_t stripe = 0; stripe < stripes; stripe++)
        sum += load_relaxed(&cells[stripe * CTR_LAYOUT_SLOTS]);
    return sum;
}

int64_t ctr_cells_get(const uint64_t *cells)
{
    return load_relaxed(&cells[BASE]) + sum_stripes(cells);
}

/* Another CPU's stripe is not ours to write, so the base makes up the difference. */
void ctr_cells_set(uint64_t *cells, int64_t value)
{
    unsigned moves;

    /* A base that was worked out from one arena's stripes would be wrong in the next. */
    do {
        moves = ctr_count_moves();
        store_relaxed(&cells[BASE], value - sum_stripes(cells));
    } while (unlikely(ctr_has_moved_since(moves)));
}
