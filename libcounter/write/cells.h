/*
 * The cells of one slot: a base, one in each CPU's stripe, and a list of threads' own. These are
 * the ways to them that need no restartable sequence.
 */
#ifndef CTR_WRITE_CELLS_H
#define CTR_WRITE_CELLS_H

#include "write/handle.h"

/* A slot is known by the address of its cell in stripe 0. */
static inline uint64_t *ctr_cells_of(struct ctr_layout_block *block, uint32_t slot)
{
    return &block->cells[1][slot];
}

/* For the bound handle of a counter or a gauge. */
static inline uint32_t ctr_slot_of(const struct ctr_handle *handle)
{
    return load_relaxed(&handle->state) - CTR_HANDLE_BOUND;
}

static inline struct ctr_layout_block *ctr_block_of(const struct ctr_handle *handle)
{
    return (void *)(load_relaxed(&handle->cell) - ctr_slot_of(handle) * sizeof(uint64_t) -
                    offsetof(struct ctr_layout_block, cells[1]));
}

/* The offset of its record. */
static inline uint32_t ctr_record_of(const struct ctr_handle *handle)
{
    return follow(&ctr_block_of(handle)->records[ctr_slot_of(handle)]);
}

/* With an atomic instruction. */
void ctr_cells_add(uint64_t *cells, int64_t amount);

/*
 * Their sum, and a way to make it some value. Both read every stripe. owner is the handle whose
 * cells they are, or NULL for a process gauge's share, which has no thread cells.
 */
int64_t ctr_cells_get(const uint64_t *cells, const struct ctr_handle *owner);
void ctr_cells_set(uint64_t *cells, const struct ctr_handle *owner, int64_t value);

/*
 * Finds or makes a handle's cell in a thread stripe that the caller holds, or returns NULL. Pin the
 * arena. *free_cell starts as 0, and keeps the place of the stripe's next cell from call to call.
 */
uint64_t *ctr_thread_cell(const struct ctr_handle *handle, uint32_t stripe, uint32_t *free_cell);

#endif
