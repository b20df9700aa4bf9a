/* Keeps the samples' times in a stream of the ring. */
#include "store/timeline.h"

#include "common/base/clock.h"

#include <stdio.h>

/* The clock, doubled and plus one for a gap; then the wall clock. */
enum { ENTRY_SIZE = 16, BLOCK_ENTRIES = BLOCK_ROOM / ENTRY_SIZE };

static uint64_t this_boot(void)
{
    char id[36] = {0};
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    size_t size = file ? fread(id, 1, sizeof(id), file) : 0;

    if (file)
        fclose(file);
    return size ? checksum(id, size) : 0;
}

void timeline_resume(struct timeline *timeline)
{
    uint64_t boot = this_boot();
    int64_t away = timeline_newest(timeline) ? wall_clock() - timeline->last.wall : 0;

    if (boot && boot == timeline->boot && timeline_now(timeline).clock > timeline->last.clock)
        return;
    if (away < MILLISECOND || away > MAX_CLOCK - timeline->last.clock)
        away = MILLISECOND;
    timeline->boot = boot;
    timeline->offset = timeline->last.clock + away - monotonic_clock();
}

struct moment timeline_now(const struct timeline *timeline)
{
    return (struct moment){.clock = monotonic_clock() + timeline->offset, .wall = wall_clock()};
}

void timeline_append(struct timeline *timeline, struct ring *ring, struct moment moment)
{
    struct stream *stream = &timeline->stream;
    uint8_t entry[ENTRY_SIZE];

    /* If damage took the last block, its numbers are passed over, so that blocks stay in step. */
    if (!stream->blocks.count) {
        stream->serial = (stream->last + BLOCK_ENTRIES - 1) / BLOCK_ENTRIES;
        stream->last = (int64_t)stream->serial * BLOCK_ENTRIES;
    }
    store_word(entry, (uint64_t)moment.clock << 1 | moment.gap);
    store_word(entry + 8, moment.wall);
    ring_reserve(ring, stream, sizeof(entry));
    stream_write(stream, stream->last + 1, entry, sizeof(entry));
    timeline->last = moment;
}

struct moment timeline_moment(const struct timeline *timeline, int64_t sample)
{
    uint64_t index = sample - timeline_oldest(timeline);
    const struct block *block = timeline->stream.blocks.items[index / BLOCK_ENTRIES];
    const uint8_t *entry = block->bytes + index % BLOCK_ENTRIES * ENTRY_SIZE;

    return (struct moment){.clock = (int64_t)(load_word(entry) >> 1 & MAX_CLOCK),
                           .wall = (int64_t)(load_word(entry + 8) & INT64_MAX),
                           .gap = load_word(entry) & 1};
}

bool timeline_accepts(const struct timeline *timeline, const struct block *block)
{
    const struct stream *stream = &timeline->stream;
    uint64_t before = block->before;

    if (block->owner != TIMELINE_OWNER)
        return true;
    return before % BLOCK_ENTRIES == 0 && before / BLOCK_ENTRIES + 1 == block->serial &&
           (block->serial != stream->serial ||
            (uint64_t)stream->last * ENTRY_SIZE == before * ENTRY_SIZE + stream->used);
}

int64_t timeline_window_start(const struct timeline *timeline, int64_t now, int64_t window)
{
    int64_t low = timeline_oldest(timeline), high = timeline_newest(timeline);

    while (low < high) {
        int64_t middle = high - (high - low) / 2;

        if (now - timeline_moment(timeline, middle).clock >= window)
            low = middle;
        else
            high = middle - 1;
    }
    int64_t covered = now - timeline_moment(timeline, low).clock;
    int64_t excess = covered > window ? covered - window : 0;

    if (low < timeline_newest(timeline) && excess > window / 2) {
        struct moment next = timeline_moment(timeline, low + 1);

        if (next.gap && now - next.clock >= window / 2)
            return low + 1;
    }
    return low;
}
