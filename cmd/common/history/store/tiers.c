/* Seals, merges, joins and drops blocks, and chooses whose turn it is. */
#include "common/history/store/tiers.h"

#include "format/slowest.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

const int64_t tier_steps[TIERS] = {1, 60, 3600};

/* Each tier's part of a stream's bytes, in hundredths. */
static const size_t tier_shares[TIERS] = {23, 42, 35};

/*
 * At an interval of a second, four hours and eight days. A quiet stream that reaches further than
 * this in a tier, and further than the busiest one, makes room first. Otherwise it would grow until
 * it had weeks of seconds, at the cost of the stream that matters.
 */
static const int64_t ample_reach[TIERS - 1] = {4 * 3600, 8 * 86400};

enum {
    DETAIL_PART = 8, /* in a full store, streams of detail have one part in this many */
    BLOCK_PART = 16, /* blocks are joined up to this part of the store */
    HEAD_PART = 8,   /* the head is sealed at this part, or later if it has few samples */
    FEW_SAMPLES = 32,
    TINY_BLOCK = 8, /* samples; such a block is mostly its chunks' starts */
};

/* A quiet stream's blocks are tiny, so their padding and their entries in checkpoints count too. */
static size_t cost_of(const struct block *block)
{
    return block->size + 128;
}

/* How many of a tally's ranked notes a merged sample keeps. */
static size_t ranked_notes_kept(const struct stream *stream)
{
    return stream->role == STREAM_SPANS ? CTR_SLOWEST : 16;
}

/* Detail is what no program's total depends on. */
static bool is_detail(const struct stream *stream)
{
    return stream->role != STREAM_TIMELINE && stream->role != STREAM_PROGRAMS;
}

size_t tiers_bytes(const struct archive *archive)
{
    size_t bytes = 0;

    each_item(stream, archive->streams)
        for (unsigned tier = 0; tier < TIERS; tier++)
            bytes += stream->bytes[tier];
    return bytes;
}

size_t stream_find_after(const struct stream *stream, int64_t sample)
{
    size_t low = 0, high = stream->blocks.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (stream->blocks.items[middle]->last <= sample)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void stream_add_block(struct stream *stream, struct block *block)
{
    APPEND(&stream->blocks, block);
    stream->bytes[block->tier] += cost_of(block);
}

void stream_replace_blocks(struct stream *stream, size_t first, size_t count, struct block *block)
{
    struct block **blocks = stream->blocks.items;
    size_t end = first + count;

    for (size_t i = first; i < end; i++) {
        stream->bytes[blocks[i]->tier] -= cost_of(blocks[i]);
        block_release(blocks[i]);
    }
    if (block) {
        stream->bytes[block->tier] += cost_of(block);
        blocks[first++] = block;
    }
    memmove(blocks + first, blocks + end, (stream->blocks.count - end) * sizeof(*blocks));
    stream->blocks.count -= end - first;
}

void stream_drop_through(struct stream *stream, int64_t sample)
{
    size_t count = stream_find_after(stream, sample);

    if (count)
        stream_replace_blocks(stream, 0, count, NULL);
    for (unsigned tier = 0; tier < TIERS; tier++)
        if (stream->left[tier] < sample)
            stream->left[tier] = sample;
}

/* One block, or two neighbours, on their way to becoming one. */
struct rewrite {
    struct block **blocks;
    size_t block_count;
    struct block_reader readers[2];
    unsigned offsets[2]; /* of each block's samples among all */
    struct sample_list all, kept;
    uint8_t merged_into[MAX_BLOCK_SAMPLES];
    struct tally_chunk chunk;
};

/* Nothing changed between two neighbours, but a sample there shows that time passed. */
static void list_all_samples(struct rewrite *rewrite)
{
    struct sample_list *all = &rewrite->all;

    for (size_t i = 0; i < rewrite->block_count; i++) {
        const struct sample_list *samples = &rewrite->readers[i].samples;

        block_reader_open(&rewrite->readers[i], rewrite->blocks[i]);
        if (i == 0)
            *all = (struct sample_list){samples->before, .sampled = {samples->sampled[0]}};
        else if (samples->before > all->numbers[all->count - 1])
            samples_append(all, samples->before, samples->sampled[0]);
        rewrite->offsets[i] = all->count;
        for (unsigned j = 0; j < samples->count; j++)
            samples_append(all, samples->numbers[j], samples->sampled[j + 1]);
        if (samples->unweighed > all->unweighed)
            all->unweighed = samples->unweighed;
    }
}

/* Keeps the last sample of each step. That is the multiple of the step, if the block has it. */
static void choose_samples(struct rewrite *rewrite, int64_t step)
{
    const struct sample_list *all = &rewrite->all;
    struct sample_list *kept = &rewrite->kept;

    *kept = *all;
    kept->count = 0;
    for (unsigned i = 0; i < all->count; i++) {
        rewrite->merged_into[i] = kept->count;
        if (i + 1 == all->count || (all->numbers[i] - 1) / step != (all->numbers[i + 1] - 1) / step)
            samples_append(kept, all->numbers[i], all->sampled[i + 1]);
    }
}

static void rewrite_tally(struct rewrite *rewrite, const struct tally *tally,
                          struct block_builder *builder)
{
    struct tally_chunk *chunk = &rewrite->chunk;
    bool found = false;

    chunk_clear(chunk);
    for (size_t i = 0; i < rewrite->block_count; i++) {
        struct block *block = rewrite->blocks[i];
        struct cursor encoded;

        if (block_find_chunk(&rewrite->readers[i], block, tally->id, &encoded)) {
            chunk_decode(chunk, encoded, block->sample_count, rewrite->offsets[i]);
            found = true;
        }
    }
    if (!found)
        return;
    chunk_merge_samples(chunk, tally->is_gauge, rewrite->merged_into, &rewrite->all,
                        ranked_notes_kept(tally->stream));
    block_add_chunk(builder, tally->id, chunk, rewrite->kept.count);
}

/* Makes one block of a tier from count blocks. False if nothing was left to put in it. */
static bool rewrite_blocks(struct stream *stream, size_t first, size_t count, unsigned tier)
{
    struct rewrite *rewrite = allocate(1, sizeof(*rewrite));
    struct block_builder builder = {0};

    rewrite->blocks = stream->blocks.items + first;
    rewrite->block_count = count;
    list_all_samples(rewrite);
    choose_samples(rewrite, tier_steps[tier]);
    for (size_t i = 0; i < stream->tallies.count; i++) {
        const struct tally *tally = stream->tallies.items[i];

        fetch_ahead(&stream->tallies, i);
        if (tally->in_blocks && !tally->deleted)
            rewrite_tally(rewrite, tally, &builder);
    }
    struct block *block = block_finish(&builder, tier, &rewrite->kept);

    stream_replace_blocks(stream, first, count, block);
    for (size_t i = 0; i < count; i++)
        block_reader_release(&rewrite->readers[i]);
    chunk_release(&rewrite->chunk);
    free(rewrite);
    return block != NULL;
}

/* Only blocks of like length are joined, so that each sample is rewritten only a few times. */
static bool should_join(const struct archive *archive, const struct block *older,
                        const struct block *newer)
{
    if (older->tier != newer->tier || older->sample_count > 2 * newer->sample_count ||
        older->sample_count + newer->sample_count >= MAX_BLOCK_SAMPLES)
        return false;
    return older->size + newer->size <= archive->size / BLOCK_PART ||
           (older->tier > 0 && older->sample_count < TINY_BLOCK);
}

static void join_with_older(const struct archive *archive, struct stream *stream, size_t position)
{
    for (; position > 0; position--) {
        const struct block *newer = stream->blocks.items[position];

        if (!should_join(archive, stream->blocks.items[position - 1], newer) ||
            !rewrite_blocks(stream, position - 1, 2, newer->tier))
            return;
    }
}

static void seal_stream(struct archive *archive, struct stream *stream, struct tally_chunk *chunk)
{
    struct block_builder builder = {0};

    for (size_t i = 0; i < stream->tallies.count; i++) {
        struct tally *tally = stream->tallies.items[i];

        fetch_ahead(&stream->tallies, i);
        if (tally->deleted || (!tally->head.items && !tally->extras))
            continue;
        tally_read_head(archive, tally, chunk);
        block_add_chunk(&builder, tally->id, chunk, archive->head.count);
        tally->in_blocks = true;
        tally_clear_head(archive, tally);
    }
    struct block *block = block_finish(&builder, 0, &archive->head);

    if (!block)
        return;
    stream_add_block(stream, block);
    join_with_older(archive, stream, stream->blocks.count - 1);
}

static bool head_is_full(const struct archive *archive)
{
    size_t limit = archive->size / HEAD_PART;

    if (archive->head.count < FEW_SAMPLES)
        limit *= 4;
    return archive->head.count == MAX_BLOCK_SAMPLES || archive->head_bytes > limit ||
           archive->head_bytes > LARGEST_HEAD;
}

bool tiers_seal(struct archive *archive)
{
    assert(archive->head.count && !archive->unsaved.count);
    if (!head_is_full(archive))
        return false;
    struct tally_chunk *chunk = allocate(1, sizeof(*chunk));

    each_item(stream, archive->streams)
        seal_stream(archive, stream, chunk);
    archive->head.before = archive_newest(archive);
    archive->head.sampled[0] = archive->head.sampled[archive->head.count];
    archive->head.count = 0;
    chunk_release(chunk);
    free(chunk);
    return true;
}

/* The tier must have a block. */
static size_t oldest_in_tier(const struct stream *stream, unsigned tier)
{
    size_t position = 0;

    while (stream->blocks.items[position]->tier != tier)
        position++;
    return position;
}

static void age_oldest_block(struct archive *archive, struct stream *stream, unsigned tier)
{
    size_t position = oldest_in_tier(stream, tier);
    int64_t last = stream->blocks.items[position]->last;

    archive->pages_aged += stream->blocks.items[position]->pages.count;
    if (tier == TIERS - 1) {
        stream_drop_through(stream, last);
        return;
    }
    stream->left[tier] = last;
    if (rewrite_blocks(stream, position, 1, tier + 1))
        join_with_older(archive, stream, position);
}

static size_t stream_bytes(const struct stream *stream)
{
    return stream->bytes[0] + stream->bytes[1] + stream->bytes[2];
}

static unsigned fullest_tier(const struct stream *stream)
{
    unsigned fullest = 0;

    for (unsigned tier = 1; tier < TIERS; tier++)
        if (stream->bytes[tier] * tier_shares[fullest] > stream->bytes[fullest] * tier_shares[tier])
            fullest = tier;
    return fullest;
}

/* The largest stream of detail, if those have more than their part; or else of the rest. */
static struct stream *greediest_stream(const struct archive *archive, size_t bytes)
{
    struct stream *greediest = NULL;
    size_t of_detail = 0;

    each_item(stream, archive->streams)
        if (is_detail(stream))
            of_detail += stream_bytes(stream);
    bool among_detail = of_detail > bytes / DETAIL_PART;

    each_item(stream, archive->streams)
        if (is_detail(stream) == among_detail &&
            (!greediest || stream_bytes(stream) > stream_bytes(greediest)))
            greediest = stream;
    return greediest;
}

/* False if no stream has a block that lies beyond an ample reach. */
static bool age_what_is_ample(struct archive *archive, const struct stream *greediest)
{
    each_item(stream, archive->streams) {
        for (unsigned tier = 0; tier < TIERS - 1; tier++) {
            if (!stream->bytes[tier])
                continue;
            int64_t last = stream->blocks.items[oldest_in_tier(stream, tier)]->last;

            if (last <= greediest->left[tier] &&
                archive_newest(archive) - last >= ample_reach[tier]) {
                age_oldest_block(archive, stream, tier);
                return true;
            }
        }
    }
    return false;
}

size_t tiers_trim_some(struct archive *archive, size_t bytes, size_t pages)
{
    uint64_t before = archive->pages_aged;

    while (tiers_bytes(archive) > bytes && archive->pages_aged - before < pages) {
        struct stream *greediest = greediest_stream(archive, bytes);

        if (is_detail(greediest) || !age_what_is_ample(archive, greediest))
            age_oldest_block(archive, greediest, fullest_tier(greediest));
    }
    return archive->pages_aged - before;
}

void tiers_trim(struct archive *archive, size_t bytes)
{
    tiers_trim_some(archive, bytes, SIZE_MAX);
}
