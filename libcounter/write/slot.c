/* The chain of blocks. Of writers that race to extend it, the losers waste their block. */
#include "write/slot.h"

/* The offset that a link of the chain holds, after making that block if there was none; or 0. */
static uint32_t follow_or_add_block(struct ctr_writer *writer, uint32_t *link, uint32_t number)
{
    uint32_t offset = follow(link);

    if (offset)
        return offset;
    offset = ctr_allocate(writer, ctr_layout_block_size(ctr_header_of(writer)), CTR_LAYOUT_LINE);
    if (!offset)
        return follow(link);
    ctr_block_at(writer, offset)->number = number;
    return publish_once(link, offset);
}

/* A block that had a free slot a moment ago, or 0. */
static uint32_t find_block(struct ctr_writer *writer, enum ctr_layout_reason *reason)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t offset = follow(&header->last_block);

    if (!offset)
        offset = follow_or_add_block(writer, &header->first_block, 0);
    while (offset) {
        struct ctr_layout_block *block = ctr_block_at(writer, offset);

        if (!block)
            return 0;
        uint32_t taken = load_relaxed(&block->taken);

        if (taken < CTR_LAYOUT_SLOTS) {
            if (ctr_slot_number(block, taken) < CTR_MAX_SERIES)
                return offset;
            *reason = CTR_LAYOUT_PAST_LIMIT;
            return 0;
        }
        offset = follow_or_add_block(writer, &block->next, block->number + 1);
        if (offset)
            publish(&header->last_block, offset);
    }
    return 0;
}

bool ctr_slot_is_available(struct ctr_writer *writer, enum ctr_layout_reason *reason)
{
    return find_block(writer, reason) != 0;
}

bool ctr_slot_take(struct ctr_writer *writer, struct ctr_slot *slot, enum ctr_layout_reason *reason)
{
    for (;;) {
        slot->block = find_block(writer, reason);
        if (!slot->block)
            return false;
        struct ctr_layout_block *block = ctr_block_at(writer, slot->block);

        slot->index = add_relaxed(&block->taken, 1);
        if (slot->index < CTR_LAYOUT_SLOTS && ctr_slot_number(block, slot->index) < CTR_MAX_SERIES)
            return true;
    }
}
