/*
 * Keeps track of the blocks that a process holds: whose each is, for heap.unfreed_bytes, and the
 * most that they have come to, for heap.peak_bytes.
 *
 * What is known of a block is kept beside the heap and not in it, so the program gets just the
 * addresses that it would have got without us.
 */
#ifndef CTR_HEAP_HELD_H
#define CTR_HEAP_HELD_H

#include "heap/caller.h"

struct ctr_heap_block {
    const struct ctr_heap_counters *owner; /* NULL for a block that was never counted */
    uint64_t size : 48;
    uint64_t fork_depth : 16; /* of the process that allocated it */
};

/* Call it aside, before the first block is held. Later calls do nothing. */
void ctr_heap_define_peak(void);

/* Notes a new block. */
void ctr_heap_hold(void *address, size_t size, const struct ctr_heap_counters *owner);

/*
 * Notes that a block is being freed, and returns what was known of it. Call it first: once the
 * block is free, another thread may be given its address.
 */
struct ctr_heap_block ctr_heap_release(void *address);

/* Undoes that, for a realloc that failed. */
void ctr_heap_hold_again(void *address, struct ctr_heap_block block);

#endif
