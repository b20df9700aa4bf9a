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

/* All but the base and the thread cells. */
static inline uint64_t sum_stripes(const uint64_t *cells)
{
    size_t stripes = ctr_layout_stripes(ctr_own_header());
    uint64_t sum = 0;

    for (size_t stripe = 0; stripe < stripes; stripe++)
        sum += load_relaxed(&cells[stripe * CTR_LAYOUT_SLOTS]);
    return sum;
}

/* Where the link to a handle's first thread cell is, or 0. */
static inline uint32_t list_of(const struct ctr_handle *owner)
{
    uint32_t lists = owner ? follow(&ctr_block_of(owner)->thread_cells) : 0;

    return lists ? lists + ctr_slot_of(owner) * sizeof(uint32_t) : 0;
}

static inline bool may_have_thread_cells(const struct ctr_handle *owner)
{
    uint32_t list = list_of(owner);

    if (!list)
        return false;

    const uint32_t *first = ctr_mapped_part(ctr_own_writer, list, sizeof *first);

    return !first || load_relaxed(first);
}

/*
 * This follows links with no pin, which would cost a set more than all else. If ctr_detach() comes
 * between, they may lead anywhere; so each is checked, and the caller tries again. Returns false if
 * the sum is not whole.
 */
static bool add_thread_cells(const struct ctr_handle *owner, uint64_t *sum)
{
    struct ctr_writer *writer = ctr_own_writer;
    const struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t offset = list_of(owner);

    if (!offset)
        return true;

    const uint32_t *link = ctr_part_at(writer, offset, sizeof *link);

    for (uint32_t left = header->thread_stripes; link && (offset = follow(link)); left--) {
        const struct ctr_layout_thread_cell *cell = NULL;

        if (left && offset % sizeof *cell == 0 && offset < follow(&header->used))
            cell = ctr_part_at(writer, offset, sizeof *cell);
        if (cell)
            *sum += load_relaxed(&cell->value);
        link = cell ? &cell->next : NULL;
    }
    return link != NULL;
}

int64_t ctr_cells_get(const uint64_t *cells, const struct ctr_handle *owner)
{
    int saved_errno = errno;
    uint64_t sum;
    unsigned moves;

    do {
        moves = ctr_count_moves();
        sum = load_relaxed(&cells[BASE]) + sum_stripes(cells);
        add_thread_cells(owner, &sum);
    } while (ctr_has_moved_since(moves));
    errno = saved_errno;
    return sum;
}

__attribute__((noinline)) static void set_slowly(uint64_t *cells, const struct ctr_handle *owner,
                                                 int64_t value)
{
    int saved_errno = errno;
    unsigned moves;
    bool is_whole;

    do {
        moves = ctr_count_moves();

        uint64_t sum = sum_stripes(cells);

        is_whole = add_thread_cells(owner, &sum);
        store_relaxed(&cells[BASE], value - sum);
    } while (ctr_has_moved_since(moves));
    /* A settled process cannot map a cell that another has made beyond its reach. */
    if (!is_whole)
        ctr_note_loss_of(ctr_record_of(owner), CTR_LAYOUT_DROPPED);
    errno = saved_errno;
}

/*
 * Another's stripe is not ours to write, so the base makes up the difference. One that was worked
 * out from the stripes before ctr_detach() would be wrong after it.
 */
void ctr_cells_set(uint64_t *cells, const struct ctr_handle *owner, int64_t value)
{
    unsigned moves = follow(&ctr_moves) & ~1U;

    if (likely(!may_have_thread_cells(owner))) {
        store_relaxed(&cells[BASE], value - sum_stripes(cells));
        if (likely(!ctr_has_moved_since(moves)))
            return;
    }
    set_slowly(cells, owner, value);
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
