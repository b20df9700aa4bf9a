/* Hands out the ring's blocks, and chooses which to overwrite. */
#include "store/ring.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/pool.h"

#include <stdlib.h>
#include <string.h>

/* Times alone are of no use, so they get a smaller share than a user does. */
enum { TIMELINE_WEIGHT = 4 };

void ring_add_stream(struct ring *ring, struct stream *stream, uint32_t owner)
{
    stream->owner = owner;
    APPEND(&ring->streams, stream);
}

/* What the horizon would be without the oldest block. */
static int64_t next_horizon(const struct stream *stream)
{
    return stream->blocks.count > 1 ? stream->blocks.items[1]->before : stream->last;
}

static struct stream *choose_victim(const struct ring *ring)
{
    struct stream *timeline = ring->streams.items[0], *largest = timeline;
    int64_t needed = MAX_SAMPLE;
    size_t most = 0;

    for (size_t i = 1; i < ring->streams.count; i++) {
        struct stream *stream = ring->streams.items[i];

        if (stream->blocks.count && next_horizon(stream) <= stream_horizon(timeline))
            return stream;
        if (stream->last && stream_horizon(stream) < needed)
            needed = stream_horizon(stream);
        if (stream->blocks.count > most) {
            largest = stream;
            most = stream->blocks.count;
        }
    }
    if (timeline->blocks.count > 1 &&
        (next_horizon(timeline) < needed || (timeline->blocks.count - 1) * TIMELINE_WEIGHT > most))
        return timeline;
    return largest;
}

static struct block *evict(struct ring *ring)
{
    struct blocks *blocks = &choose_victim(ring)->blocks;
    struct block *oldest = blocks->items[0];

    memmove(blocks->items, blocks->items + 1, --blocks->count * sizeof(*blocks->items));
    return oldest; /* NOLINT(clang-analyzer-unix.Malloc): the analyser cannot follow memmove() */
}

struct block *ring_reserve(struct ring *ring, struct stream *stream, size_t size)
{
    struct block *block;

    if (stream->blocks.count && stream->used + size <= BLOCK_ROOM)
        return stream->blocks.items[stream->blocks.count - 1];
    if (ring->count < ring->capacity) {
        block = allocate(1, sizeof(*block));
        block->slot = ring->count++;
    } else {
        block = evict(ring);
    }
    block->serial = ++stream->serial;
    block->before = stream->last;
    block->owner = stream->owner;
    block->used = stream->used = 0;
    APPEND(&stream->blocks, block);
    return block;
}

void stream_write(struct stream *stream, int64_t sample, const void *bytes, size_t size)
{
    struct block *block = stream->blocks.items[stream->blocks.count - 1];

    memcpy(block->bytes + block->used, bytes, size);
    stream->used = block->used += size;
    stream->last = sample;
    block->unsaved = true;
}

void block_encode(const struct block *block, uint8_t image[BLOCK_SIZE])
{
    store_word(image + 8, (uint64_t)block->used << 32 | block->owner);
    store_word(image + 16, block->serial);
    store_word(image + 24, block->before);
    memcpy(image + 32, block->bytes, block->used);
    memset(image + 32 + block->used, 0, BLOCK_ROOM - block->used);
    seal(image, BLOCK_SIZE);
}

struct block *block_decode(const uint8_t image[BLOCK_SIZE])
{
    uint64_t used = load_word(image + 8) >> 32, before = load_word(image + 24);
    struct block *block;

    if (!is_sealed(image, BLOCK_SIZE) || used > BLOCK_ROOM || before > MAX_SAMPLE)
        return NULL;
    block = allocate(1, sizeof(*block));
    block->owner = (uint32_t)load_word(image + 8);
    block->used = used;
    block->serial = load_word(image + 16);
    block->before = (int64_t)before;
    memcpy(block->bytes, image + 32, used);
    return block;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = *(struct block *const *)left, *b = *(struct block *const *)right;

    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static bool follows(const struct block *block, const struct block *earlier)
{
    return block->owner == earlier->owner && block->serial == earlier->serial + 1 &&
           block->before >= earlier->before;
}

/* Blocks are written before the journal, so the file may hold more than the stream's known end. */
static void restore_stream(struct stream *stream, const struct blocks *found)
{
    struct block wanted = {.owner = stream->owner, .serial = stream->serial}, *key = &wanted;
    struct block **last = bsearch(&key, found->items, found->count, sizeof(key), compare_blocks);
    struct block **first = last;

    if (!last || (*last)->used < stream->used || (*last)->before > stream->last)
        return;
    (*last)->used = stream->used;
    while (first > found->items && follows(first[0], first[-1]))
        first--;
    for (; first <= last; first++) {
        (*first)->unsaved = true;
        APPEND(&stream->blocks, *first);
    }
}

void ring_restore(struct ring *ring, struct blocks *found)
{
    uint32_t slot = 0;

    if (!found->count)
        return;
    qsort(found->items, found->count, sizeof(*found->items), compare_blocks);
    for (size_t i = 0; i < ring->streams.count; i++)
        restore_stream(ring->streams.items[i], found);
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i]->unsaved)
            ring->count++;
        else
            free(found->items[i]);
    }
    free(found->items);

    for (; ring->count > ring->capacity; ring->count--)
        free(evict(ring));
    for (size_t i = 0; i < ring->streams.count; i++)
        for (size_t j = 0; j < ring->streams.items[i]->blocks.count; j++)
            ring->streams.items[i]->blocks.items[j]->slot = slot++;
}

void ring_release(struct ring *ring)
{
    for (size_t i = 0; i < ring->streams.count; i++) {
        struct blocks *blocks = &ring->streams.items[i]->blocks;

        for (size_t j = 0; j < blocks->count; j++)
            free(blocks->items[j]);
        free(blocks->items);
    }
    free(ring->streams.items);
}
