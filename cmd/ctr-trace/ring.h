/* Follows an arena's trace ring. The map must have been entered. */
#ifndef CTR_TRACE_RING_H
#define CTR_TRACE_RING_H

#include "format/trace.h"
#include "read/map.h"

#define MAX_UNFINISHED 256

/* A zeroed one, given a map, starts at the first event ever recorded. */
struct ring {
    struct ctr_map *map;
    uint32_t offset;
    uint64_t next, head; /* positions: to read next, and as of the last update */
    uint64_t recorded;   /* events, as of the last update */
    uint64_t accounted;  /* those that were read, or came before our start */

    /* Slots whose writers were not done. They may be stopped or dead, so we go on meanwhile. */
    uint64_t unfinished[MAX_UNFINISHED];
    size_t unfinished_count, retried;
};

struct ring_entry {
    struct ctr_trace_event event;
    char text[CTR_MAX_NAME + CTR_TRACE_TEXT + 1];
};

/* Finds how far the writers have come. */
int ring_update(struct ring *ring, struct ctr_error *error);

/* Passes over all that was recorded before the last update. */
void ring_skip(struct ring *ring);

/* Gives the next whole event from before the last update, in order for each thread; or false. */
bool ring_read(struct ring *ring, struct ring_entry *entry);

/* The events that were overwritten, or are not finished. Unread marks make it too low. */
uint64_t ring_lost(const struct ring *ring);

#endif
