/* Keeps the lists of streams and tallies, and ends samples. tally.c has what concerns one tally. */
#include "common/history/store/archive.h"

#include <assert.h>
#include <stdlib.h>

void put_settings_record(struct buffer *out, const struct store_settings *settings)
{
    put_number(out, RECORD_SETTINGS);
    put_number(out, settings->size);
    put_number(out, settings->interval);
}

void put_stream_record(struct buffer *out, const struct stream *stream)
{
    put_number(out, RECORD_STREAM);
    put_number(out, stream->role);
    put_number(out, stream->uid);
    for (unsigned tier = 0; tier < TIERS; tier++)
        put_number(out, stream->left[tier]);
}

struct stream *archive_stream(struct archive *archive, enum stream_role role, uid_t uid)
{
    each_item(stream, archive->streams)
        if (stream->role == role && stream->uid == uid)
            return stream;
    struct stream *made = allocate(1, sizeof(*made));

    *made = (struct stream){role, uid, archive->streams.count};
    APPEND(&archive->streams, made);
    put_stream_record(&archive->records, made);
    return made;
}

static int compare_with_tally(const void *key, const void *element)
{
    uint64_t id = *(const uint64_t *)key;
    const struct tally *tally = *(struct tally *const *)element;

    return (id > tally->id) - (id < tally->id);
}

ssize_t archive_find(const struct archive *archive, uint64_t id)
{
    const struct tallies *all = &archive->tallies;
    struct tally **found = NULL;

    if (all->count)
        found = bsearch(&id, all->items, all->count, sizeof(*all->items), compare_with_tally);
    return found && !(*found)->deleted ? found - all->items : -1;
}

/* No tally may be on the list of the unsaved. */
static void sweep_if_many_deleted(struct archive *archive)
{
    size_t kept;

    if (archive->deleted <= archive->tallies.count / 8)
        return;
    each_item(stream, archive->streams) {
        kept = 0;
        each_item(tally, stream->tallies)
            if (!tally->deleted)
                stream->tallies.items[kept++] = tally;
        stream->tallies.count = kept;
    }
    kept = 0;
    each_item(tally, archive->tallies) {
        if (tally->deleted)
            free(tally);
        else
            archive->tallies.items[kept++] = tally;
    }
    archive->tallies.count = kept;
    archive->deleted = 0;
}

/*
 * For a tally with a history, the record has its whole change since the newest sample, and for any
 * other its numbers. Either way, the record replaces any earlier one of the tally's.
 */
static void record_unsaved(struct archive *archive)
{
    struct buffer *tags = &archive->scratch, amounts = {0};
    uint64_t previous = 0;

    tags->count = 0;
    each_item(tally, archive->unsaved) {
        tally->unsaved = false;
        if (tally->deleted)
            continue;
        put_signed(tags, (int64_t)(tally->id - previous));
        if (tally->stream) {
            struct cursor pending = tally_pending(archive, tally);

            repack_apart(tags, &amounts, &pending);
        } else {
            struct numbers numbers;

            tally_read(tally, &numbers);
            put_numbers_apart(tags, &amounts, &numbers);
        }
        previous = tally->id;
    }
    put_number(&archive->records, RECORD_CHANGES);
    put_sized(&archive->records, tags->items, tags->count);
    put_sized(&archive->records, amounts.items, amounts.count);
    free(amounts.items);
}

void archive_record_changes(struct archive *archive)
{
    if (archive->unsaved.count)
        record_unsaved(archive);
    archive->unsaved.count = 0;
    sweep_if_many_deleted(archive);
}

void archive_forget_changes(struct archive *archive)
{
    each_item(tally, archive->unsaved)
        tally->unsaved = false;
    archive->unsaved.count = 0;
    archive->records.count = 0;
    sweep_if_many_deleted(archive);
}

void archive_end_sample(struct archive *archive, int64_t sample, int64_t weight)
{
    struct sample_list *head = &archive->head;

    assert(sample > archive_newest(archive));
    assert(weight >= 0 && weight <= MAX_SAMPLED);
    archive_record_changes(archive);
    put_number(&archive->records, RECORD_SAMPLE);
    put_number(&archive->records, sample - archive_newest(archive));
    put_number(&archive->records, weight);
    samples_append(head, sample, add_sampled(head->sampled[head->count], weight));
}

void archive_release(struct archive *archive)
{
    each_item(tally, archive->tallies) {
        if (!tally->deleted)
            tally_free_contents(tally);
        free(tally);
    }
    each_item(stream, archive->streams) {
        each_item(block, stream->blocks)
            block_release(block);
        free(stream->blocks.items);
        free(stream->tallies.items);
        free(stream);
    }
    free(archive->streams.items);
    free(archive->tallies.items);
    free(archive->unsaved.items);
    free(archive->records.items);
    free(archive->scratch.items);
}
