/* Finds each stream's blocks in the ring, and reads the samples' times and changes from those. */
#include "common/history/ledger/version1/store.h"

#include <stdlib.h>

enum { MOMENT_SIZE = 16, MOMENTS_IN_BLOCK = (V1_BLOCK_SIZE - V1_BLOCK_HEAD) / MOMENT_SIZE };

static int compare_blocks(const void *left, const void *right)
{
    const struct v1_block *a = left, *b = right;

    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void read_blocks(struct v1_store *store, const struct store_file *file, uint64_t blocks)
{
    store->ring = file_read(file, (struct extent){V1_BLOCK_SIZE, blocks * V1_BLOCK_SIZE});
    for (size_t offset = 0; offset + V1_BLOCK_SIZE <= store->ring.count; offset += V1_BLOCK_SIZE) {
        const uint8_t *image = store->ring.items + offset;
        uint64_t used = load_word(image + 8) >> 32, before = load_word(image + 24);
        struct v1_block block = {(uint32_t)load_word(image + 8), load_word(image + 16),
                                 (int64_t)before};

        if (!is_sealed(image, V1_BLOCK_SIZE) || used > V1_BLOCK_SIZE - V1_BLOCK_HEAD ||
            before > MAX_SAMPLE)
            continue;
        block.bytes = cursor_over(image + V1_BLOCK_HEAD, used);
        APPEND(&store->blocks, block);
    }
    if (store->blocks.count)
        qsort(store->blocks.items, store->blocks.count, sizeof(struct v1_block), compare_blocks);
}

/* Finds the unbroken run of blocks that leads to the stream's known end. The last may hold more. */
static void find_blocks(struct v1_store *store, struct v1_stream *stream, uint32_t owner)
{
    struct v1_block key = {owner, stream->serial}, *last = NULL;

    if (store->blocks.count)
        last = bsearch(&key, store->blocks.items, store->blocks.count, sizeof(key), compare_blocks);
    if (!last || bytes_left(&last->bytes) < stream->used || last->before > stream->last)
        return;
    const struct v1_block *first = last;

    last->bytes.end = last->bytes.next + stream->used;
    while (first > store->blocks.items && first[-1].owner == owner &&
           first[-1].serial + 1 == first->serial && first[-1].before <= first->before)
        first--;
    stream->blocks = first;
    stream->block_count = last + 1 - first;
}

/* A sample's time is found by its number, so the timeline's blocks must have just so many. */
static bool times_are_in_step(const struct v1_stream *timeline)
{
    int64_t samples = timeline->last - v1_horizon(timeline);

    for (size_t i = 0; i < timeline->block_count; i++) {
        int64_t expected = samples < MOMENTS_IN_BLOCK ? samples : MOMENTS_IN_BLOCK;

        if ((int64_t)bytes_left(&timeline->blocks[i].bytes) != expected * MOMENT_SIZE)
            return false;
        samples -= expected;
    }
    return samples == 0;
}

void v1_read_ring(struct v1_store *store, const struct store_file *file, uint64_t blocks)
{
    read_blocks(store, file, blocks);
    find_blocks(store, &store->timeline, V1_TIMELINE_OWNER);
    if (!times_are_in_step(&store->timeline))
        store->timeline.block_count = 0;
    each_item(account, store->accounts)
        find_blocks(store, &account->stream, account->uid);
}

int64_t v1_horizon(const struct v1_stream *stream)
{
    return stream->block_count ? stream->blocks[0].before : stream->last;
}

struct moment v1_moment(const struct v1_store *store, int64_t sample, bool *after_gap)
{
    uint64_t index = sample - v1_horizon(&store->timeline) - 1;
    const struct v1_block *block = &store->timeline.blocks[index / MOMENTS_IN_BLOCK];
    const uint8_t *entry = block->bytes.next + index % MOMENTS_IN_BLOCK * MOMENT_SIZE;
    int64_t wall = (int64_t)(load_word(entry + 8) & INT64_MAX / 2);

    *after_gap = load_word(entry) & 1;
    return (struct moment){(int64_t)(load_word(entry) >> 1 & MAX_CLOCK), wall, wall};
}

enum { LEVELS = 4 };

/* A token's first byte. Below SHORT_SKIP, it is itself the next cell's change. */
enum { SHORT_SKIP = 128, MEDIUM = 192, LONG_SKIP = 254, MEDIUM_MIN = -4096 };

void v1_start_piece(struct v1_changes *changes, struct cursor *in)
{
    changes->cell = get_number(in, INT32_MAX);
    changes->end = changes->cell + get_number(in, INT32_MAX);
    changes->piece = get_sized(in);
}

bool v1_next_in_piece(struct v1_changes *changes, uint64_t *cell, ctr_value *amount)
{
    struct cursor *in = &changes->piece;

    while (has_more(in) && changes->cell < changes->end) {
        int token = *in->next++;

        if (token >= SHORT_SKIP && token < MEDIUM) {
            changes->cell += token - SHORT_SKIP + 1;
            continue;
        }
        if (token == LONG_SKIP) {
            changes->cell += get_number(in, INT32_MAX);
            continue;
        }
        if (token < SHORT_SKIP)
            *amount = token;
        else if (token < LONG_SKIP && has_more(in))
            *amount = MEDIUM_MIN + (token - MEDIUM) * 256 + *in->next++;
        else
            *amount = get_signed(in);
        *cell = changes->cell++;
        return true;
    }
    return false;
}

/* Pieces at a level above 0 repeat several samples' changes together, and are passed over. */
bool v1_next_change(struct v1_changes *changes, int64_t through, uint64_t *cell, ctr_value *amount)
{
    const struct v1_stream *stream = changes->stream;

    while (changes->sample <= through) {
        if (v1_next_in_piece(changes, cell, amount))
            return true;
        if (has_more(&changes->block)) {
            int64_t position = (int64_t)get_number(&changes->block, LEVELS * MAX_SAMPLE);

            changes->sample = stream->blocks[changes->next_block - 1].before + position / LEVELS;
            v1_start_piece(changes, &changes->block);
            if (position % LEVELS)
                changes->end = 0;
        } else if (changes->next_block < stream->block_count) {
            changes->block = stream->blocks[changes->next_block++].bytes;
        } else {
            break;
        }
    }
    return false;
}
