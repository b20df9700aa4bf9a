/* Hands out the parts of the store's file that nothing lies in, lowest first. */
#ifndef COMMON_HISTORY_STORE_FREE_SPACE_H
#define COMMON_HISTORY_STORE_FREE_SPACE_H

#include "common/history/store/block.h"

/* What a part of that size takes up in the file, since each starts at a round offset. */
uint64_t space_taken_by(uint64_t size);

/*
 * The gaps from an offset on between extents, which this sorts. The last gap has no end. The caller
 * frees the list.
 */
struct extents free_space_around(struct extents *taken, uint64_t start);

/* Takes up to size bytes from the lowest gap that has at least least. */
struct extent free_space_take(struct extents *gaps, uint64_t least, uint64_t size);

#endif
