/*
 * Follows an arena's trace ring: see format/trace.h. An event is given whole and once, or else is
 * counted as lost. Call these between ctr_map_enter() and ctr_map_leave().
 */
#ifndef CTR_READ_TRACE_RING_H
#define CTR_READ_TRACE_RING_H

#include "read/map.h"
#include "read/trace.h"

#define CTR_MAX_UNFINISHED 256

/* A zeroed one, given a map, starts at the first event ever recorded. */
struct ctr_ring_cursor {
    struct ctr_map *map;
    uint32_t offset;     /* of the ring in the arena; 0 until it has one */
    uint64_t next, head; /* positions: to read next, and as of the last update */
    uint64_t recorded;   /* events, as of the last update */
    uint64_t accounted;  /* those that were read, or came before our start */

    /*
     * Positions that a writer had taken but not yet filled. It may be stopped or dead, so reading
     * goes on, and each is tried again after every update.
     */
    uint64_t unfinished[CTR_MAX_UNFINISHED];
    size_t unfinished_count, retried;
};

/* Finds how far the writers have come. */
int ctr_ring_update(struct ctr_ring_cursor *cursor, struct ctr_error *error);

/* Passes over all that was recorded before the last update. */
void ctr_ring_skip(struct ctr_ring_cursor *cursor);

/* Gives the next whole event from before the last update, in order for each thread; or false. */
bool ctr_ring_read(struct ctr_ring_cursor *cursor, struct ctr_trace_entry *entry);

/* The events that were overwritten, or are not finished. Unread marks make it too low. */
uint64_t ctr_ring_lost(const struct ctr_ring_cursor *cursor);

#endif
