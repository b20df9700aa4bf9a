/* Hands out slots, each a cell in every stripe of one block, and adds blocks as they fill. */
#ifndef CTR_WRITE_SLOT_H
#define CTR_WRITE_SLOT_H

#include "write/allocator.h"

struct ctr_slot {
    uint32_t block; /* its offset */
    uint32_t index;
};

/* Whether a slot was free a moment ago. If not because of CTR_MAX_SERIES, this sets reason. */
bool ctr_slot_is_available(struct ctr_writer *writer, enum ctr_layout_reason *reason);

/* Takes a slot, or fails as the function above does. */
bool ctr_slot_take(struct ctr_writer *writer, struct ctr_slot *slot,
                   enum ctr_layout_reason *reason);

/* A block with its cells, or NULL if it cannot be mapped. */
static inline struct ctr_layout_block *ctr_block_at(struct ctr_writer *writer, uint32_t offset)
{
    return ctr_part_at(writer, offset, ctr_layout_block_size(ctr_header_of(writer)));
}

/* Counts the arena's slots from 0. */
static inline uint32_t ctr_slot_number(const struct ctr_layout_block *block, uint32_t index)
{
    return block->number * CTR_LAYOUT_SLOTS + index;
}

#endif
