/* Adds to, sums and sets a slot of the process's own arena, and adds thread cells to it. */
#include "write/cells.h"

#include <errno.h>

#include "write/allocator.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/stripe.h"

/* Where the base is, from the cell in stripe 0. */
#define BASE (-(ptrdiff_t)CTR_LAYOUT_SLOTS)

/* Thread cells only save time, so they leave this much of the room for extras to losses. */
#define ROOM_FOR_LOSSES 1024

void ctr_cells_add(uint64_t *cells, int64_t amount)
{
    size_t stripe = ctr_stripe_for_atomic(ctr_own_header());

    add_relaxed(&cells[stripe * CTR_LAYOUT_SLOTS], amount);
}

/*
 * This follows links with no pin, which would cost a set more than all else. If ctr_detach() comes
 * between, they may lead anywhere; so each is checked, and the caller tries again. Returns false if
 * the sum is not whole.
 */
__attribute__((noinline)) static bool add_thread_cells(const struct ctr_handle *owner,
                                                       uint64_t *sum)
{
    struct ctr_writer *writer = ctr_own_writer;
    const struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t offset = follow(&ctr_block_of(owner)->thread_cells);
    int saved_errno = errno;
    const uint32_t *link = ctr_part_at(writer, offset + ctr_slot_of(owner) * sizeof *link, 4);

    for (uint32_t left = header->thread_stripes; link && (offset = follow(link)); left--) {
        const struct ctr_layout_thread_cell *cell = NULL;

        if (left && offset % sizeof *cell == 0 && offset < follow(&header->used))
            cell = ctr_part_at(writer, offset, sizeof *cell);
        if (cell)
            *sum += load_relaxed(&cell->value);
        link = cell ? &cell->next : NULL;
    }
    errno = saved_errno;
    return link != NULL;
}

/* All but the base. */
static inline bool sum_stripes(const uint64_t *cells, const struct ctr_handle *owner, uint64_t *sum)
{
    size_t stripes = ctr_layout_stripes(ctr_own_header());
    uint64_t total = 0;

    for (size_t stripe = 0; stripe < stripes; stripe++)
        total += load_relaxed(&cells[stripe * CTR_LAYOUT_SLOTS]);
    *sum = total;
    return !owner || !follow(&ctr_block_of(owner)->thread_cells) || add_thread_cells(owner, sum);
}

int64_t ctr_cells_get(const uint64_t *cells, const struct ctr_handle *owner)
{
    uint64_t sum;
    unsigned moves;

    do {
        moves = ctr_count_moves();
        sum_stripes(cells, owner, &sum);
        sum += load_relaxed(&cells[BASE]);
    } while (unlikely(ctr_has_moved_since(moves)));
    return sum;
}

/* Another's stripe is not ours to write, so the base makes up the difference. */
void ctr_cells_set(uint64_t *cells, const struct ctr_handle *owner, int64_t value)
{
    uint64_t sum;
    unsigned moves;
    bool is_whole;

    /* A base that was worked out from one arena's stripes would be wrong in the next. */
    do {
        moves = ctr_count_moves();
        is_whole = sum_stripes(cells, owner, &sum);
        store_relaxed(&cells[BASE], value - sum);
    } while (unlikely(ctr_has_moved_since(moves)));
    /* A settled process cannot map a cell that another has made beyond its reach. */
    if (unlikely(!is_whole))
        ctr_note_loss_of(follow(&ctr_block_of(owner)->records[ctr_slot_of(owner)]),
                         CTR_LAYOUT_DROPPED);
}

static uint32_t allocate_lines(size_t size)
{
    return ctr_allocate_extra(ctr_own_writer, size, CTR_LAYOUT_LINE, ROOM_FOR_LOSSES);
}

/* A line holds the cells of one stripe alone, so that no two threads write to it. */
static uint32_t new_cell(uint32_t stripe, uint32_t *free_cell)
{
    uint32_t offset = *free_cell % CTR_LAYOUT_LINE ? *free_cell : allocate_lines(CTR_LAYOUT_LINE);

    if (offset) {
        struct ctr_layout_thread_cell *cell = ctr_mapped_part(ctr_own_writer, offset, sizeof *cell);

        cell->stripe = stripe;
        *free_cell = offset + sizeof *cell;
    }
    return offset;
}

uint64_t *ctr_thread_cell(const struct ctr_handle *handle, uint32_t stripe, uint32_t *free_cell)
{
    struct ctr_layout_block *block = ctr_block_of(handle);
    uint32_t lists = follow(&block->thread_cells), added = 0;

    if (!lists)
        lists = publish_once(&block->thread_cells, allocate_lines(CTR_LAYOUT_LISTS_SIZE));

    uint32_t *link = lists ? ctr_mapped_part(ctr_own_writer, lists, CTR_LAYOUT_LISTS_SIZE) : NULL;

    if (!link)
        return NULL;
    for (link += ctr_slot_of(handle);;) {
        uint32_t offset = follow(link);

        if (!offset && !added)
            added = new_cell(stripe, free_cell);
        if (!offset)
            offset = publish_once(link, added);

        struct ctr_layout_thread_cell *cell =
            offset ? ctr_mapped_part(ctr_own_writer, offset, sizeof *cell) : NULL;

        if (!cell)
            return NULL;
        if (cell->stripe == stripe)
            return &cell->value;
        link = &cell->next;
    }
}
