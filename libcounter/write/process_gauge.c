/*
 * Process gauges. Each process adds to a share of its own (format/layout.h), which has a slot. The
 * gauge's handle leads to that slot's cells by way of a wiped word, so a forked child finds none,
 * and gets a share of its own at its first update.
 */
#include <errno.h>

#include "write/cells.h"
#include "write/handle.h"
#include "write/holder.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/slot.h"
#include "write/trie.h"

/* In the wiped word, when there was no room for a share. Inline code takes it to be below 0. */
#define NO_SHARE ((void *)-1)

/* Looks through a gauge's shares, from the one at this offset on, for that of a holder. */
static struct ctr_layout_share *find_share(struct ctr_writer *writer, uint32_t offset,
                                           uint32_t holder)
{
    while (offset) {
        struct ctr_layout_share *share = ctr_part_at(writer, offset, sizeof *share);

        if (!share || share->holder == holder)
            return share;
        offset = share->next_of_gauge;
    }
    return NULL;
}

/* Makes a share, and puts it where readers and the holder's next process find it. Or returns 0. */
static uint32_t add_share_to_holder(struct ctr_writer *writer, const struct ctr_series_parts *gauge,
                                    uint32_t holder_offset)
{
    struct ctr_layout_holder *holder = ctr_part_at(writer, holder_offset, sizeof *holder);
    uint32_t offset = ctr_allocate(writer, sizeof(struct ctr_layout_share), sizeof(uint32_t));
    enum ctr_layout_reason ignored;
    struct ctr_slot slot;

    if (!offset || !ctr_slot_take(writer, &slot, &ignored))
        return 0;

    struct ctr_layout_share *share = ctr_part_at(writer, offset, sizeof *share);

    *share = (struct ctr_layout_share){
        .next = follow(&holder->first_share),
        .gauge = ctr_slot_number(gauge->block, gauge->record->slot),
        .block = slot.block,
        .slot = slot.index,
        .holder = holder_offset,
    };
    while (!compare_and_swap(&holder->first_share, &share->next, offset))
        continue;
    return offset;
}

/* Of two threads that race to add the same share, the loser's stays at 0 and is never used. */
static struct ctr_layout_share *
find_or_add_share(struct ctr_writer *writer, const struct ctr_series_parts *gauge, uint32_t holder)
{
    uint32_t *list = &((struct ctr_layout_process_gauge *)gauge->part)->first_share;
    uint32_t first = follow(list), added = 0;

    for (;;) {
        struct ctr_layout_share *share = find_share(writer, first, holder);

        if (share)
            return share;
        if (!added)
            added = add_share_to_holder(writer, gauge, holder);
        if (!added)
            return NULL;
        share = ctr_part_at(writer, added, sizeof *share);
        share->next_of_gauge = first;
        if (compare_and_swap(list, &first, added))
            return share;
    }
}

/* The cells of this process's share of the gauge whose record is at an offset, or NULL. */
static uint64_t *find_or_add_cells(struct ctr_writer *writer, uint32_t record)
{
    uint32_t holder = ctr_holder_own();
    struct ctr_series_parts gauge;

    if (!holder || !ctr_trie_parts(writer, record, &gauge))
        return NULL;

    const struct ctr_layout_share *share = find_or_add_share(writer, &gauge, holder);
    struct ctr_layout_block *block = share ? ctr_block_at(writer, share->block) : NULL;

    return block ? ctr_cells_of(block, share->slot) : NULL;
}

/* A failure is for good: a share that missed the additions must not get the subtractions. */
static void *first_use_in_process(struct ctr_handle *gauge, void **word)
{
    int saved_errno = errno;

    ctr_pin_arena();

    void *cells = find_or_add_cells(ctr_own_writer, load_relaxed(&gauge->cell));

    if (!cells) {
        ctr_note_loss_of(load_relaxed(&gauge->cell), CTR_LAYOUT_NO_ROOM);
        cells = NO_SHARE;
    }
    cells = publish_once(word, cells);
    ctr_unpin_arena();
    errno = saved_errno;
    return cells;
}

/* NULL if updates are to be discarded. */
static uint64_t *own_cells(struct ctr_handle *gauge)
{
    if (!ctr_handle_is_published(gauge))
        return NULL;

    void **word = follow(&gauge->data);
    void *cells = follow(word);

    if (unlikely(!cells))
        cells = first_use_in_process(gauge, word);
    return cells == NO_SHARE ? NULL : cells;
}

void ctr_handle_add_to_share(struct ctr_handle *gauge, int64_t amount)
{
    uint64_t *cells = own_cells(gauge);

    if (cells)
        ctr_cells_add(cells, amount);
}

void ctr_process_gauge_set(struct ctr_process_gauge *gauge, int64_t value)
{
    uint64_t *cells = own_cells(&gauge->handle);

    if (cells)
        ctr_cells_set(cells, NULL, value);
}

int64_t ctr_process_gauge_get(struct ctr_process_gauge *gauge)
{
    const uint64_t *cells = own_cells(&gauge->handle);

    return cells ? ctr_cells_get(cells, NULL) : 0;
}
