/*
 * A tally has no chunk in a block during which it did not change. So its numbers at a sample are in
 * the first chunk that ends after that sample, or, if there is none, are those that it has now.
 */
#include "common/history/store/past.h"

#include "common/history/store/tiers.h"

#include <assert.h>
#include <stdlib.h>

/*
 * Neighbouring blocks get readers of their own, and so do the pages of one block, since a history
 * goes back to each at every step. Streams start at places far apart.
 */
enum { READERS = 512, STREAM_SPACING = 197, PAGE_SPACING = 13 };

struct past_reader {
    const struct archive *archive;
    struct block_reader *readers[READERS]; /* each made when it is first needed */
    struct tally_chunk chunk;
};

struct past_reader *past_open(const struct archive *archive)
{
    struct past_reader *past = allocate(1, sizeof(*past));

    past->archive = archive;
    return past;
}

void past_close(struct past_reader *past)
{
    if (!past)
        return;
    for (size_t i = 0; i < READERS; i++) {
        if (past->readers[i])
            block_reader_release(past->readers[i]);
        free(past->readers[i]);
    }
    chunk_release(&past->chunk);
    free(past);
}

const struct archive *past_archive(const struct past_reader *past)
{
    return past->archive;
}

static struct block_reader *reader_of(struct past_reader *past, const struct stream *stream,
                                      size_t position, size_t page)
{
    size_t slot = (stream->index * STREAM_SPACING + position + page * PAGE_SPACING) % READERS;

    if (!past->readers[slot])
        past->readers[slot] = allocate(1, sizeof(struct block_reader));
    block_reader_open(past->readers[slot], stream->blocks.items[position]);
    return past->readers[slot];
}

const struct sample_list *past_samples(struct past_reader *past, const struct stream *stream,
                                       size_t position)
{
    if (position == stream->blocks.count)
        return &past->archive->head;
    return &reader_of(past, stream, position, 0)->samples;
}

/* The reader of the page in which a block has a tally's chunk; or NULL if it has none. */
static const struct block_reader *find_chunk(struct past_reader *past, const struct tally *tally,
                                             size_t position, struct cursor *encoded)
{
    struct block *block = tally->stream->blocks.items[position];
    struct block_reader *reader =
        reader_of(past, tally->stream, position, block_page_index(block, tally->id));

    return block_find_chunk(reader, block, tally->id, encoded) ? reader : NULL;
}

const struct tally_chunk *past_chunk(struct past_reader *past, const struct tally *tally,
                                     size_t position)
{
    const struct stream *stream = tally->stream;
    struct cursor encoded;

    if (position == stream->blocks.count) {
        tally_read_head(past->archive, tally, &past->chunk);
        return &past->chunk;
    }
    if (!find_chunk(past, tally, position, &encoded))
        return NULL;
    chunk_clear(&past->chunk);
    chunk_decode(&past->chunk, encoded, stream->blocks.items[position]->sample_count, 0);
    return &past->chunk;
}

/* Goes through a tally's chunks, oldest first, the head last. */
struct chunk_walk {
    size_t position; /* of the next block to look in */
    const struct sample_list *samples;
    bool is_at_head;
    struct cursor encoded; /* if it is not */
};

static struct chunk_walk walk_after(const struct tally *tally, int64_t sample)
{
    const struct stream *stream = tally->stream;

    if (sample > tally->changed_after)
        return (struct chunk_walk){stream->blocks.count + 1};
    if (!tally->in_blocks)
        return (struct chunk_walk){stream->blocks.count};
    return (struct chunk_walk){stream_find_after(stream, sample)};
}

/* False once no chunk is left that starts before a sample. */
static bool next_chunk(struct past_reader *past, const struct tally *tally, int64_t sample,
                       struct chunk_walk *walk)
{
    const struct stream *stream = tally->stream;

    while (walk->position <= stream->blocks.count) {
        size_t position = walk->position++;
        const struct block *block =
            position < stream->blocks.count ? stream->blocks.items[position] : NULL;
        int64_t before = block ? block->before : past->archive->head.before;

        if (before >= sample || before > tally->changed_after)
            return false;
        if (!block) {
            walk->samples = &past->archive->head;
            walk->is_at_head = true;
            return true;
        }
        if (!block_may_have(block, tally->id))
            continue;
        const struct block_reader *reader = find_chunk(past, tally, position, &walk->encoded);

        if (reader) {
            walk->samples = &reader->samples;
            return true;
        }
    }
    return false;
}

/* The walk's chunk, which is right only for the samples from first up to end, and has no notes. */
static const struct tally_chunk *decode_part(struct past_reader *past, const struct tally *tally,
                                             const struct chunk_walk *walk, unsigned first,
                                             unsigned end)
{
    if (walk->is_at_head)
        return past_chunk(past, tally, walk->position - 1);
    chunk_clear(&past->chunk);
    chunk_decode_part(&past->chunk, walk->encoded, walk->samples->count, first, end);
    return &past->chunk;
}

void past_read(struct past_reader *past, const struct tally *tally, int64_t sample,
               struct numbers *numbers)
{
    if (!tally || !tally->stream || sample > tally->changed_after) {
        tally_read(tally, numbers);
        return;
    }
    if (sample == archive_newest(past->archive)) {
        struct numbers pending;

        tally_read(tally, numbers);
        tally_read_pending(past->archive, tally, &pending);
        numbers_subtract_all(numbers, &pending);
        return;
    }
    struct chunk_walk walk = walk_after(tally, sample);

    if (!next_chunk(past, tally, NOW, &walk)) {
        tally_read(tally, numbers);
        return;
    }
    unsigned passed = samples_through(walk.samples, sample);

    if (walk.is_at_head) {
        tally_read_in_head(tally, passed, numbers);
        return;
    }
    numbers_copy(numbers, &decode_part(past, tally, &walk, passed, passed)->start);
    if (tally->extras)
        add_packed(numbers, &tally->extras->backdated);
}

static void include_level(struct extremes *extremes, const struct numbers *numbers)
{
    if (numbers_get(numbers, GAUGE_HOLDERS))
        extremes_include(extremes, numbers_get(numbers, GAUGE_LEVEL));
}

int64_t past_sampled(struct past_reader *past, int64_t sample)
{
    each_item(stream, past->archive->streams) {
        if (stream->role != STREAM_TIMELINE)
            continue;
        const struct sample_list *samples =
            past_samples(past, stream, stream_find_after(stream, sample));

        return samples->sampled[samples_through(samples, sample)];
    }
    return 0;
}

/* Between chunks the gauge stood still: as the next chunk starts, or as it stands at the end. */
struct gauge_summary past_summarize(struct past_reader *past, const struct tally *tally,
                                    int64_t after, int64_t through, int64_t present_weight)
{
    struct gauge_summary summary = {.reached = past_sampled(past, after)};
    struct chunk_walk walk = walk_after(tally, after);
    struct numbers at_end;

    assert(after <= through);
    while (next_chunk(past, tally, through, &walk)) {
        unsigned first = samples_through(walk.samples, after);
        unsigned end = samples_through(walk.samples, through);
        const struct tally_chunk *chunk = decode_part(past, tally, &walk, first, end);

        if (walk.samples->before > after)
            include_level(&summary.extremes, &chunk->start);
        chunk_summarize(chunk, walk.samples, first, end, &summary);
    }
    past_read(past, tally, through, &at_end);
    include_level(&summary.extremes, &at_end);
    const ctr_value fields[] = {numbers_get(&at_end, GAUGE_LEVEL),
                                numbers_get(&at_end, GAUGE_HOLDERS)};
    int64_t end = past_sampled(past, through) + (through == NOW ? present_weight : 0);

    area_add_steady(&summary.area, fields, end - summary.reached);
    summary.reached = end;
    return summary;
}

void past_notes(struct past_reader *past, const struct tally *tally, int64_t after, int64_t through,
                note_visitor *visit, void *context)
{
    if (!tally)
        return;
    struct chunk_walk walk = walk_after(tally, after);

    while (next_chunk(past, tally, through, &walk)) {
        unsigned first = samples_through(walk.samples, after);
        unsigned end = samples_through(walk.samples, through);
        const struct tally_chunk *chunk = past_chunk(past, tally, walk.position - 1);

        each_item(note, chunk->notes)
            if (note.index >= first && (note.index < end || through == NOW))
                visit(context, note.rank, note.content);
    }
}
