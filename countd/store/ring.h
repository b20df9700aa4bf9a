/*
 * The ring: a fixed number of blocks, shared by streams. Each user has a stream of frames, and one
 * more holds the samples' times. Once all blocks are in use, the stream that has most gives up its
 * oldest, so that nobody can push out the history of a user who takes less than an equal share.
 */
#ifndef COUNTD_STORE_RING_H
#define COUNTD_STORE_RING_H

#include "store/bytes.h"

#define BLOCK_SIZE 4096
#define BLOCK_ROOM (BLOCK_SIZE - 32)
#define TIMELINE_OWNER UINT32_MAX
#define MAX_SAMPLE (INT64_C(1) << 56) /* samples are numbered from 1 */

struct block {
    uint64_t serial; /* from 1, within its stream */
    int64_t before;  /* the last sample that the stream's earlier blocks have a part of */
    uint32_t owner, used;
    uint32_t slot; /* its place in the file */
    bool unsaved;
    uint8_t bytes[BLOCK_ROOM];
};

struct blocks {
    struct block **items;
    size_t count, capacity;
};

struct stream {
    struct blocks blocks; /* oldest first */
    uint32_t owner;
    uint32_t used;   /* of the last block made */
    uint64_t serial; /* of the last block made */
    int64_t last;    /* the last sample written */
};

struct ring {
    struct {
        struct stream **items; /* the timeline's is the first */
        size_t count, capacity;
    } streams;
    size_t count, capacity; /* of blocks */
};

/* All that was written for the samples after this one is still there. */
static inline int64_t stream_horizon(const struct stream *stream)
{
    return stream->blocks.count ? stream->blocks.items[0]->before : stream->last;
}

/* The stream must stay where it is until the release. */
void ring_add_stream(struct ring *ring, struct stream *stream, uint32_t owner);

/* The stream's last block, or a new one if that has no room for size more bytes. */
struct block *ring_reserve(struct ring *ring, struct stream *stream, size_t size);

/* Adds to the block that was just reserved. */
void stream_write(struct stream *stream, int64_t sample, const void *bytes, size_t size);

/* A block as the file has it. Decoding gives NULL for one that is damaged. */
void block_encode(const struct block *block, uint8_t image[BLOCK_SIZE]);
struct block *block_decode(const uint8_t image[BLOCK_SIZE]);

/*
 * Gives each stream the unbroken run of blocks that leads to its known end, as far as they fit.
 * Frees the others, and the list.
 */
void ring_restore(struct ring *ring, struct blocks *found);

void ring_release(struct ring *ring);

#endif
