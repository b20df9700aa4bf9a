/* Writes checkpoints, and replays records. tally.c writes the records of single changes. */
#include "common/history/store/journal.h"

#include "common/history/store/tiers.h"

#include <stdlib.h>

static void put_commit_record(struct buffer *out, struct commit commit)
{
    put_number(out, RECORD_COMMIT);
    put_signed(out, commit.time);
    put_number(out, commit.is_last);
}

struct buffer journal_entry(struct archive *archive, struct commit commit)
{
    archive_record_changes(archive);
    struct buffer entry = archive->records;

    archive->records = (struct buffer){0};
    put_commit_record(&entry, commit);
    return entry;
}

/* All that a checkpoint holds of a tally besides its description. */
static void put_tally_state(struct buffer *out, const struct tally *tally)
{
    static const struct tally_extras none;
    const struct tally_extras *extras = tally->extras ? tally->extras : &none;

    put_number(out, tally->stamp);
    put_number(out, tally->changed_after);
    put_number(out, tally->in_blocks);
    put_signed(out, tally->first_field);
    put_sized(out, tally->other_fields.items, tally->other_fields.count);
    put_sized(out, tally->head.items, tally->head.count);
    put_sized(out, extras->notes.items, extras->notes.count);
    put_sized(out, extras->backdated.items, extras->backdated.count);
}

struct buffer journal_checkpoint(struct archive *archive, struct commit commit)
{
    struct buffer out = {0};
    uint64_t previous_id = 0;

    archive_forget_changes(archive);
    put_number(&out, RECORD_ARCHIVE);
    put_number(&out, archive->size);
    put_number(&out, archive->last_id);
    put_samples(&out, &archive->head);
    put_settings_record(&out, &archive->settings);
    each_item(stream, archive->streams)
        put_stream_record(&out, stream);
    for (size_t i = 0; i < archive->tallies.count; i++) {
        const struct tally *tally = archive->tallies.items[i];

        fetch_ahead(&archive->tallies, i);
        if (tally->deleted)
            continue;
        put_create_record(&out, tally, previous_id);
        put_number(&out, RECORD_STATE);
        put_tally_state(&out, tally);
        previous_id = tally->id;
    }
    put_commit_record(&out, commit);
    return out;
}

#define MAX_ID (UINT64_C(1) << 62)

struct replay {
    struct archive *archive;
    struct cursor in;
    struct replayed *result;
    enum record_type type, previous_type;
    /* As a checkpoint gives it. Later tallies than its last may have been deleted. */
    uint64_t last_id;
    size_t next_position; /* after that of the tally that was last found */
    LIST(struct tally_rise) rises;
};

/* NULL, and the records are rejected, if there is none with that id. */
static struct tally *find_tally(struct replay *replay, uint64_t id)
{
    const struct tallies *all = &replay->archive->tallies;
    ssize_t position = (ssize_t)replay->next_position;

    /* Records mostly name tallies in the order of their ids. */
    if (replay->next_position >= all->count || all->items[position]->id != id ||
        all->items[position]->deleted)
        position = archive_find(replay->archive, id);
    if (position < 0) {
        reject(&replay->in);
        return NULL;
    }
    replay->next_position = position + 1;
    return all->items[position];
}

static struct tally *get_tally(struct replay *replay)
{
    return find_tally(replay, get_number(&replay->in, MAX_ID));
}

static void replay_stream(struct replay *replay)
{
    enum stream_role role = get_number(&replay->in, STREAM_ROLES - 1);
    uid_t uid = get_number(&replay->in, UINT32_MAX);
    struct stream *stream = archive_stream(replay->archive, role, uid);
    int64_t left = archive_newest(replay->archive);

    for (unsigned tier = 0; tier < TIERS; tier++) {
        left = (int64_t)get_number(&replay->in, left);
        stream->left[tier] = left;
    }
}

static void replay_create(struct replay *replay)
{
    struct archive *archive = replay->archive;
    uint64_t skipped = get_number(&replay->in, MAX_ID - archive->last_id);
    size_t stream = get_number(&replay->in, archive->streams.count);
    bool is_gauge = get_number(&replay->in, 1);
    struct cursor description = get_sized(&replay->in);

    if (replay->in.bad || archive->last_id + skipped == MAX_ID) {
        reject(&replay->in);
        return;
    }
    archive->last_id += skipped;
    tally_create(archive, stream ? archive->streams.items[stream - 1] : NULL, is_gauge,
                 description.next, bytes_left(&description));
}

static void replay_delete(struct replay *replay)
{
    tally_delete(replay->archive, get_tally(replay));
}

static void replay_stamp(struct replay *replay)
{
    struct tally *tally = get_tally(replay);

    if (tally)
        tally_set_stamp(replay->archive, tally, get_number(&replay->in, UINT64_MAX));
}

/* Leaves a plain rise for raise_all(), which is several times quicker. */
static void apply_change(struct replay *replay, struct tally *tally, const struct numbers *change)
{
    ctr_value first = numbers_get(change, 0);

    if (tally->stream && change->count == 1 && first > 0 && first <= UINT64_MAX)
        APPEND(&replay->rises, (struct tally_rise){tally, (uint64_t)first});
    else
        tally_add(replay->archive, tally, change);
}

static void raise_all(struct replay *replay)
{
    tallies_raise(replay->archive, replay->rises.items, replay->rises.count);
    replay->rises.count = 0;
}

static void replay_changes(struct replay *replay)
{
    struct cursor tags = get_sized(&replay->in);
    struct cursor amounts = get_sized(&replay->in);
    uint64_t id = 0;

    while (has_more(&tags)) {
        struct numbers change, before;

        id += (uint64_t)get_signed(&tags);
        struct tally *tally = find_tally(replay, id);

        numbers_clear(&change);
        add_packed_apart(&change, &tags, &amounts);
        if (!tally || tags.bad || amounts.bad) {
            reject(&replay->in);
            break;
        }
        if (tally->stream)
            tally_read_pending(replay->archive, tally, &before);
        else
            tally_read(tally, &before);
        numbers_subtract_all(&change, &before);
        apply_change(replay, tally, &change);
    }
    raise_all(replay);
}

static void replay_rises(struct replay *replay)
{
    struct cursor runs = get_sized(&replay->in);
    struct cursor amounts = get_sized(&replay->in);
    uint64_t id = 0;

    while (has_more(&runs) && !replay->in.bad) {
        id += (uint64_t)get_signed(&runs);
        for (uint64_t left = get_number(&runs, bytes_left(&amounts)); left; left--) {
            struct tally *tally = find_tally(replay, id++);
            struct numbers change;

            if (!tally)
                break;
            numbers_clear(&change);
            numbers_set(&change, 0, get_number(&amounts, UINT64_MAX));
            apply_change(replay, tally, &change);
        }
    }
    raise_all(replay);
    if (runs.bad || amounts.bad)
        reject(&replay->in);
}

static void replay_backdate(struct replay *replay)
{
    struct tally *tally = get_tally(replay);
    struct numbers change;

    numbers_clear(&change);
    add_packed_apart(&change, &replay->in, &replay->in);
    if (tally)
        tally_backdate(replay->archive, tally, &change);
}

static void replay_note(struct replay *replay)
{
    struct tally *tally = get_tally(replay);
    uint64_t rank = get_number(&replay->in, UINT64_MAX);
    struct cursor content = get_sized(&replay->in);

    if (tally && tally->stream)
        tally_add_note(replay->archive, tally, rank, content);
}

/* Blocks that were sealed after the checkpoint are not in the file, and are made again here. */
static void replay_sample(struct replay *replay)
{
    int64_t newest = archive_newest(replay->archive);
    int64_t distance = (int64_t)get_number(&replay->in, MAX_SAMPLE / 2);
    int64_t weight = 0;

    if (replay->type == RECORD_SAMPLE)
        weight = (int64_t)get_number(&replay->in, MAX_SAMPLED);
    if (!distance || newest + distance > MAX_SAMPLE / 2) {
        reject(&replay->in);
        return;
    }
    archive_forget_changes(replay->archive);
    archive_end_sample(replay->archive, newest + distance, weight);
    tiers_seal(replay->archive);
}

static void replay_commit(struct replay *replay)
{
    replay->result->commit.time = (int64_t)get_signed(&replay->in);
    replay->result->commit.is_last = get_number(&replay->in, 1);
}

static void replay_archive(struct replay *replay)
{
    struct archive *archive = replay->archive;
    struct sample_list head;

    archive->size = get_number(&replay->in, MAX_STORE_SIZE);
    replay->last_id = get_number(&replay->in, MAX_ID);
    get_samples(&replay->in, &head);
    if (replay->in.bad || archive->last_id || archive_newest(archive) ||
        head.count == MAX_BLOCK_SAMPLES || head.before > MAX_SAMPLE / 2 ||
        samples_through(&head, MAX_SAMPLE / 2) < head.count)
        reject(&replay->in);
    else
        archive->head = head;
}

static void replay_settings(struct replay *replay)
{
    struct store_settings settings = {get_number(&replay->in, MAX_STORE_SIZE)};

    settings.interval = (int64_t)get_number(&replay->in, MAX_INTERVAL);
    if (settings.size < MIN_STORE_SIZE || settings.interval < MIN_INTERVAL)
        reject(&replay->in);
    else
        replay->archive->settings = settings;
}

/* Takes the head only if its samples are the archive's, each once and in order. */
static void get_head(struct cursor *in, struct archive *archive, struct tally *tally)
{
    struct cursor head = get_sized(in), rest = head;
    int previous = -1;

    while (has_more(&rest)) {
        int index = *rest.next;
        ctr_value amount;

        tally->last_in_head = rest.next++ - head.next;
        for (int field = -1; get_field(&rest, &rest, &field, &amount);)
            continue;
        if (rest.bad || index <= previous || index > (int)archive->head.count) {
            reject(in);
            return;
        }
        previous = index;
    }
    put_bytes(&tally->head, head.next, bytes_left(&head));
    archive->head_bytes += tally->head.count;
    if (previous == (int)archive->head.count)
        tally->changed_after = archive_newest(archive);
}

/* The tally must be new. */
static void get_tally_state(struct cursor *in, struct archive *archive, struct tally *tally)
{
    struct numbers numbers;

    tally->stamp = get_number(in, UINT64_MAX);
    tally->changed_after = (int64_t)get_number(in, archive_newest(archive));
    bool in_blocks = get_number(in, 1);

    numbers_clear(&numbers);
    numbers_set(&numbers, 0, get_signed(in));
    struct cursor other_fields = get_sized(in);

    add_packed_apart(&numbers, &other_fields, &other_fields);
    tally_backdate(archive, tally, &numbers);
    tally->in_blocks = in_blocks;
    get_head(in, archive, tally);
    struct cursor notes = get_sized(in);
    struct cursor backdated = get_sized(in);

    if (!has_more(&notes) && !has_more(&backdated))
        return;
    tally->extras = allocate(1, sizeof(*tally->extras));
    put_bytes(&tally->extras->notes, notes.next, bytes_left(&notes));
    put_bytes(&tally->extras->backdated, backdated.next, bytes_left(&backdated));
    archive->head_bytes += bytes_left(&notes);
}

static void replay_state(struct replay *replay)
{
    const struct tallies *all = &replay->archive->tallies;

    if (replay->previous_type == RECORD_CREATE)
        get_tally_state(&replay->in, replay->archive, all->items[all->count - 1]);
    else
        reject(&replay->in);
}

bool journal_replay(struct archive *archive, struct cursor records, struct replayed *replayed)
{
    static void (*const replayers[])(struct replay *) = {
        [RECORD_STREAM] = replay_stream,     [RECORD_CREATE] = replay_create,
        [RECORD_DELETE] = replay_delete,     [RECORD_STAMP] = replay_stamp,
        [RECORD_CHANGES] = replay_changes,   [RECORD_BACKDATE] = replay_backdate,
        [RECORD_NOTE] = replay_note,         [RECORD_SAMPLE] = replay_sample,
        [RECORD_COMMIT] = replay_commit,     [RECORD_ARCHIVE] = replay_archive,
        [RECORD_STATE] = replay_state,       [RECORD_RISES] = replay_rises,
        [RECORD_SETTINGS] = replay_settings, [RECORD_UNWEIGHED_SAMPLE] = replay_sample,
    };
    struct replay replay = {archive, records, replayed};

    while (has_more(&replay.in)) {
        replay.previous_type = replay.type;
        replay.type = get_number(&replay.in, LENGTH(replayers) - 1);
        if (replayers[replay.type])
            replayers[replay.type](&replay);
        else
            reject(&replay.in);
        /* Each change wrote its record again. */
        archive->records.count = 0;
    }
    archive_forget_changes(archive);
    if (replay.last_id > archive->last_id)
        archive->last_id = replay.last_id;
    free(replay.rises.items);
    return !replay.in.bad;
}
