/*
 * Writes a part of a store as a store of its own: some tallies, from one sample to another. No byte
 * of the original's blocks is copied. Each chunk is read and written again, so nothing of another
 * tally or another time can come along in a page.
 */
#include "common/history/store/store.h"

#include "common/history/store/tiers.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

struct excerpt_copy {
    const struct excerpt *excerpt;
    struct past_reader *past; /* of the original */
    struct archive archive;
    struct tally_chunk chunk;
};

/* Which of a block's samples stay, by their indices. */
struct block_cut {
    unsigned start; /* of the first that stays */
    unsigned known; /* what happened at those below this is only known as the chunks' start */
    unsigned end;
};

static struct stream *copy_stream(struct excerpt_copy *copy, const struct stream *original)
{
    const struct excerpt *excerpt = copy->excerpt;
    struct stream *stream = archive_stream(&copy->archive, original->role, original->uid);

    for (unsigned tier = 0; tier < TIERS; tier++)
        stream->left[tier] = MIN(MAX(original->left[tier], excerpt->first), excerpt->last);
    return stream;
}

/* Descriptions name other tallies by their ids, so those stay the same. */
static void copy_tally(struct excerpt_copy *copy, const struct tally *original)
{
    struct archive *archive = &copy->archive;
    struct stream *stream = original->stream ? copy_stream(copy, original->stream) : NULL;
    struct numbers numbers;

    assert(original->id > archive->last_id);
    archive->last_id = original->id - 1;
    struct tally *tally = tally_create(archive, stream, original->is_gauge, original->description,
                                       original->description_size);

    past_read(copy->past, original, copy->excerpt->last, &numbers);
    tally_backdate(archive, tally, &numbers);
    tally->stamp = original->stamp;
    tally->changed_after = MIN(original->changed_after, copy->excerpt->last - 1);
    archive->records.count = 0;
}

static void cut_chunk(struct tally_chunk *cut, const struct tally_chunk *whole,
                      const struct tally *tally, struct block_cut bounds)
{
    chunk_clear(cut);
    chunk_read(whole, bounds.known, &cut->start);
    if (tally->extras)
        add_packed(&cut->start, &tally->extras->backdated);
    each_item(change, whole->changes)
        if (change.index >= bounds.known && change.index < bounds.end)
            chunk_add_change(cut, change.field, change.index - bounds.start, change.amount);
    each_item(note, whole->notes) {
        if (note.index < bounds.known || note.index >= bounds.end)
            continue;
        note.index -= bounds.start;
        APPEND(&cut->notes, note);
    }
}

static struct block_cut cut_samples(struct sample_list *cut, const struct sample_list *whole,
                                    const struct excerpt *excerpt)
{
    struct block_cut bounds = {samples_through(whole, excerpt->first - 1),
                               samples_through(whole, excerpt->first),
                               samples_through(whole, excerpt->last)};

    cut->before = bounds.start ? whole->numbers[bounds.start - 1] : whole->before;
    cut->count = 0;
    cut->sampled[0] = whole->sampled[bounds.start];
    for (unsigned i = bounds.start; i < bounds.end; i++)
        samples_append(cut, whole->numbers[i], whole->sampled[i + 1]);
    cut->unweighed = MIN(whole->unweighed, cut->count ? cut->numbers[cut->count - 1] : 0);
    return bounds;
}

/* The position after the original's last block is its head, which becomes a block too. */
static void copy_block(struct excerpt_copy *copy, struct stream *stream,
                       const struct stream *original, size_t position)
{
    const struct archive *archive = &copy->excerpt->store->archive;
    unsigned tier = position < original->blocks.count ? original->blocks.items[position]->tier : 0;
    struct block_builder builder = {0};
    struct sample_list samples;
    struct block_cut bounds =
        cut_samples(&samples, past_samples(copy->past, original, position), copy->excerpt);

    if (!samples.count)
        return;
    each_item(tally, stream->tallies) {
        const struct tally *from = archive->tallies.items[archive_find(archive, tally->id)];
        const struct tally_chunk *chunk = past_chunk(copy->past, from, position);

        if (!chunk)
            continue;
        cut_chunk(&copy->chunk, chunk, from, bounds);
        block_add_chunk(&builder, tally->id, &copy->chunk, samples.count);
        tally->in_blocks = true;
    }
    struct block *block = block_finish(&builder, tier, &samples);

    if (block)
        stream_add_block(stream, block);
}

static void copy_history(struct excerpt_copy *copy, const struct stream *original)
{
    const struct excerpt *excerpt = copy->excerpt;
    size_t last = stream_find_after(original, excerpt->last - 1);

    each_item(stream, copy->archive.streams) {
        if (stream->role != original->role || stream->uid != original->uid)
            continue;
        for (size_t position = stream_find_after(original, excerpt->first - 1); position <= last;
             position++)
            copy_block(copy, stream, original, position);
    }
}

/* The copy's head is empty, and starts where the excerpt ends. */
static void start_archive(struct excerpt_copy *copy)
{
    const struct store *store = copy->excerpt->store;
    const struct stream *timeline = store->timeline.times->stream;
    int64_t last = copy->excerpt->last;
    const struct sample_list *samples =
        past_samples(copy->past, timeline, stream_find_after(timeline, last - 1));

    copy->archive.settings = store->archive.settings;
    copy->archive.size = store->archive.settings.size;
    copy->archive.head.before = last;
    copy->archive.head.sampled[0] = samples->sampled[samples_through(samples, last)];
}

static int write_archive(struct archive *archive, int64_t time, int fd)
{
    struct buffer records = journal_checkpoint(archive, (struct commit){time, true});
    struct stream_blocks blocks = {0};

    each_item(stream, archive->streams)
        each_item(block, stream->blocks)
            APPEND(&blocks, (struct stream_block){stream->index, block});
    int result = file_write_new(fd, &records, &blocks);

    free(blocks.items);
    free(records.items);
    return result;
}

int excerpt_write(const struct excerpt *excerpt, int fd)
{
    const struct store *store = excerpt->store;
    struct excerpt_copy *copy = allocate(1, sizeof(*copy));

    assert(excerpt->first <= excerpt->last && excerpt->last <= archive_newest(&store->archive));
    copy->excerpt = excerpt;
    copy->past = past_open(&store->archive);
    start_archive(copy);
    each_item(tally, excerpt->tallies)
        copy_tally(copy, tally);
    each_item(stream, store->archive.streams)
        copy_history(copy, stream);
    struct resolution resolution = resolution_of(&store->timeline, copy->past);
    int result = write_archive(&copy->archive, sample_moment(&resolution, excerpt->last).wall, fd);

    archive_release(&copy->archive);
    chunk_release(&copy->chunk);
    past_close(copy->past);
    free(copy);
    return result;
}
