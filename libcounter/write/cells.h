/*
 * The cells of one slot: one in each stripe, and before them a base. A slot is known by the address
 * of its cell in stripe 0. These are the ways to it that need no restartable sequence.
 */
#ifndef CTR_WRITE_CELLS_H
#define CTR_WRITE_CELLS_H

#include "format/layout.h"

static inline uint64_t *ctr_cells_of(struct ctr_layout_block *block, uint32_t slot)
{
    return &block->cells[1][slot];
}

static inline struct ctr_layout_block *ctr_block_of(const uint64_t *cells, uint32_t slot)
{
    return (void *)((uintptr_t)(cells - slot) - offsetof(struct ctr_layout_block, cells[1]));
}

/* With an atomic instruction. */
void ctr_cells_add(uint64_t *cells, int64_t amount);

/* Their sum, and a way to make it some value. Both read every stripe. */
int64_t ctr_cells_get(const uint64_t *cells);
void ctr_cells_set(uint64_t *cells, int64_t value);

#endif
