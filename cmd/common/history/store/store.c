/* Decides when history is trimmed, and whether a commit is an entry or a checkpoint. */
#include "common/history/store/store.h"

#include "common/base/clock.h"
#include "common/history/store/tiers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    JOURNAL_PART = 24, /* of the store's size, which the journal may take before a checkpoint */
    LONGEST_JOURNAL = 8 << 20,
    MAX_WAITING_BYTES = 32 << 20,
    LARGE_HEAD = 1 << 20, /* bytes; sealing those, or merging these, takes some milliseconds */
    MANY_PAGES = 64,
    HEAD_SHRINKAGE = 4,  /* about how many times smaller a head gets when it is sealed */
    RETRY_SLOWNESS = 20, /* a checkpoint that keeps failing gets a twentieth of countd's time */
};

/*
 * Raises the archive's size as far as the settings allow, and a file system with that much room.
 * The other half of the room is left for checkpoints, the journal and other files.
 */
static void grow_into(struct archive *archive, uint64_t room)
{
    if (archive->size < room / 2)
        archive->size = room / 2;
    if (archive->size > archive->settings.size)
        archive->size = archive->settings.size;
}

/*
 * Before version 3, a file told only what its history was allowed when it was last written whole,
 * and a full disk may have made that little. So it is given the benefit of the doubt.
 */
static size_t size_of_older_store(const struct archive *archive)
{
    size_t size = archive->size <= MAX_STORE_SIZE ? archive->size : 0;

    return size > USUAL_STORE_SIZE ? size : USUAL_STORE_SIZE;
}

static void apply_settings(struct archive *archive, struct store_settings asked)
{
    struct store_settings *settings = &archive->settings;

    if (!settings->size)
        settings->size = size_of_older_store(archive);
    if (!settings->interval)
        settings->interval = USUAL_INTERVAL;
    if (asked.size && asked.size < settings->size)
        tiers_trim(archive, asked.size);
    if (asked.size)
        settings->size = asked.size;
    if (asked.interval)
        settings->interval = asked.interval;
    archive->size = settings->size;
    put_settings_record(&archive->records, settings);
}

/* result is that of opening the file. */
static int load_store(struct store *store, int result, struct store_settings asked,
                      enum block_loading loading, struct ctr_error *error)
{
    struct block_file *on_demand = loading == BLOCKS_ON_DEMAND ? &store->on_demand : NULL;

    store->on_demand.fd = store->file.fd;
    if (result == 0)
        result = load_archive(&store->archive, &store->file, on_demand, &store->loaded, error);
    timeline_open(&store->timeline, &store->archive);
    if (store->loaded.version == 2)
        upgrade_version_2(&store->timeline);
    apply_settings(&store->archive, asked);
    return result;
}

int store_open(struct store *store, const char *path, struct store_settings asked,
               struct ctr_error *error)
{
    *store = (struct store){0};
    return load_store(store, file_open(&store->file, path, error), asked, BLOCKS_AT_ONCE, error);
}

/* Nothing that a header names is written over until another header has taken its place. */
int store_open_to_read(struct store *store, const char *path, enum block_loading loading,
                       struct ctr_error *error)
{
    uint64_t before[HEADER_WORDS] = {0}, after[HEADER_WORDS] = {0};
    struct ctr_error ignored; /* loading reads the header too, and says what is wrong with it */

    *store = (struct store){0};
    int result = file_open_to_read(&store->file, path, error);

    load_header(&store->file, before, &ignored);
    result = load_store(store, result, (struct store_settings){0}, loading, error);
    load_header(&store->file, after, &ignored);
    if (memcmp(before, after, sizeof(before)) != 0)
        return ctr_fail(error, EAGAIN, "it keeps changing faster than it can be read");
    return result;
}

static bool has_pending(const struct archive *archive)
{
    each_item(tally, archive->tallies)
        if (!tally->deleted && tally->stream && tally->changed_after == archive_newest(archive))
            return true;
    return false;
}

void store_sample_pending(struct store *store, int64_t time)
{
    struct moment moment = timeline_newest(&store->timeline);
    int64_t interval = store->archive.settings.interval;

    if (!archive_newest(&store->archive) || !has_pending(&store->archive))
        return;
    int64_t later = time > moment.wall + MICROSECOND ? time - moment.wall : MICROSECOND;

    later = MIN(later, MIN(MAX_CLOCK - moment.clock, MAX_WALL - moment.wall));
    moment.clock += later;
    moment.wall += later;
    moment.due = moment.wall;
    timeline_append(&store->timeline, moment, interval, later > 2 * interval);
    tiers_seal(&store->archive);
}

/* A store that is over its size, as after a migration, shrinks as fast as samples come. */
static size_t goal_after_seal(const struct store *store, size_t before)
{
    size_t size = store->archive.size, after = tiers_bytes(&store->archive);
    size_t added = after > before ? after - before : 0;
    size_t goal = store->reserved < size / 2 ? size - store->reserved : size / 2;

    return before > goal + added ? before - added : goal;
}

/*
 * Sealing, trimming and the checkpoint that may follow each take long if there are many tallies.
 * Then each gets a sample of its own, lest together they make the next one late.
 */
void store_sample(struct store *store, struct moment moment, int64_t interval, bool after_gap)
{
    struct archive *archive = &store->archive;
    size_t before = tiers_bytes(archive), sealed = archive->head_bytes;
    bool is_behind = store->goal != 0;

    timeline_append(&store->timeline, moment, interval, after_gap);
    if (tiers_seal(archive)) {
        store->goal = goal_after_seal(store, before);
        if (is_behind)
            tiers_trim(archive, store->goal);
        else if (sealed > LARGE_HEAD)
            return;
    }
    if (!store->goal || tiers_trim_some(archive, store->goal, MANY_PAGES) >= MANY_PAGES)
        return;
    store->goal = 0;
    store->just_sealed = true;
}

bool store_has_changes(const struct store *store)
{
    return store->archive.records.count || store->archive.unsaved.count;
}

static void submit_checkpoint(struct store *store, struct commit commit)
{
    int64_t began = monotonic_clock();
    struct save_job job = {SAVE_CHECKPOINT, store->commits, commit.time,
                           journal_checkpoint(&store->archive, commit)};

    each_item(stream, store->archive.streams)
        each_item(block, stream->blocks)
            APPEND(&job.blocks, (struct stream_block){stream->index, block_hold(block)});
    job.follows_gap = store->entries_dropped;
    saver_submit(store->saver, job);
    store->checkpoints++;
    store->entries_dropped = false;
    store->retry_at = began + SECOND / 2 + RETRY_SLOWNESS * (monotonic_clock() - began);
}

/* Just after a seal the heads are empty, so a checkpoint then is at its smallest. */
static bool journal_is_long(const struct store *store, const struct save_progress *progress)
{
    uint64_t limit = store->archive.size / JOURNAL_PART;

    if (limit > LONGEST_JOURNAL)
        limit = LONGEST_JOURNAL;
    if (limit < 2 * progress->checkpoint_size)
        limit = 2 * progress->checkpoint_size;
    if (store->goal)
        return progress->journal_size > 2 * (limit + LARGEST_HEAD);
    if (!store->just_sealed)
        limit = 2 * (limit + store->archive.head_bytes);
    return progress->journal_size > limit;
}

static bool checkpoint_is_needed(const struct store *store, const struct save_progress *progress)
{
    return progress->needs_checkpoint || store->entries_dropped;
}

/* One that has failed is tried again only after a while. */
static bool checkpoint_is_due(const struct store *store, const struct save_progress *progress)
{
    bool may_try =
        progress->failures == store->failures_before || monotonic_clock() >= store->retry_at;

    if (checkpoint_is_needed(store, progress))
        return !progress->waiting && may_try;
    return progress->checkpoints == store->checkpoints && may_try &&
           journal_is_long(store, progress);
}

/* An entry goes first even where a checkpoint follows, since that may find no room. */
static void make_commit(struct store *store, enum save_type type, bool is_last)
{
    struct save_progress progress = saver_progress(store->saver);
    struct commit commit = {wall_clock(), is_last};
    struct buffer records = journal_entry(&store->archive, commit);

    store->commits++;
    /* A large checkpoint may be waiting too, and is no sign that the disk is too slow. */
    if (progress.waiting_bytes > MAX_WAITING_BYTES + store->archive.tally_bytes / 2)
        store->entries_dropped = true;
    if (store->entries_dropped || (progress.needs_checkpoint && !progress.waiting))
        free(records.items);
    else
        saver_submit(store->saver, (struct save_job){type, store->commits, commit.time, records});
    if (checkpoint_is_due(store, &progress)) {
        store->failures_before = progress.failures;
        submit_checkpoint(store, commit);
    }
    store->just_sealed = false;
}

int store_start(struct store *store, struct ctr_error *error)
{
    struct archive *archive = &store->archive;
    bool is_new = !store->file.is_current;

    /* A lack of room never costs history that is already there. */
    archive->size = tiers_bytes(archive) > MIN_STORE_SIZE ? tiers_bytes(archive) : MIN_STORE_SIZE;
    grow_into(archive, file_room(&store->file));
    store->saver = saver_start(&store->file, store->loaded.commit.time);
    if (!store->saver)
        return ctr_fail_system(error, errno);
    /* Until this is on disk, a power cut would leave a store that says that it was closed. */
    make_commit(store, SAVE_ENTRY_AND_SYNC, false);
    if (!is_new)
        return 0;
    saver_wait(store->saver);
    int failure = saver_progress(store->saver).failure;

    if (!failure || failure == ENOSPC || failure == EDQUOT || failure == EFBIG)
        return 0;
    return ctr_fail_system(error, failure);
}

void store_commit(struct store *store)
{
    make_commit(store, SAVE_ENTRY, false);
}

void store_check(struct store *store)
{
    struct save_progress progress = saver_progress(store->saver);

    grow_into(&store->archive, progress.room);
    if (checkpoint_is_due(store, &progress))
        store_commit(store);
    else if (!progress.waiting)
        saver_submit(store->saver, (struct save_job){SAVE_NOTHING});
}

void store_finish(struct store *store)
{
    saver_wait(store->saver);
    make_commit(store, SAVE_ENTRY_AND_SYNC, true);
    saver_wait(store->saver);
    if (saver_progress(store->saver).serial == store->commits)
        return;
    /* The file may only now have been found to be gone, or the disk may have room again. */
    store->retry_at = 0;
    make_commit(store, SAVE_ENTRY_AND_SYNC, true);
    saver_wait(store->saver);
}

size_t store_used(const struct store *store)
{
    return tiers_bytes(&store->archive) + store->archive.head_bytes / HEAD_SHRINKAGE;
}

void store_close(struct store *store)
{
    saver_stop(store->saver);
    file_close(&store->file);
    archive_release(&store->archive);
}
