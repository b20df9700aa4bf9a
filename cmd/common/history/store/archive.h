/*
 * The archive: all that the store holds, as it is in memory. store.h explains the whole.
 *
 * Every change to it is made through a function here, which also writes a record of that change for
 * the journal. So replaying the records on a copy of the archive gives the same tallies again.
 */
#ifndef COMMON_HISTORY_STORE_ARCHIVE_H
#define COMMON_HISTORY_STORE_ARCHIVE_H

#include "common/base/clock.h"
#include "common/history/store/block.h"

#include <sys/types.h>

struct tallies {
    struct tally **items; /* by rising id; some may be marked as deleted */
    size_t count, capacity;
};

/* These numbers are in the store. */
enum stream_role {
    STREAM_TIMELINE,  /* when each sample was taken */
    STREAM_PROGRAMS,  /* what a user's programs counted */
    STREAM_PROCESSES, /* what the single processes of those counted */
    STREAM_SPANS,     /* the slowest spans of their timers */
    STREAM_MARKS,     /* their marks */
    STREAM_ROLES,
};

/* Tallies whose history is kept together, and so is merged and dropped together. */
struct stream {
    enum stream_role role;
    uid_t uid;
    size_t index; /* among the archive's streams */
    struct tallies tallies;
    LIST(struct block *) blocks; /* oldest first, and so by falling tier */
    size_t bytes[TIERS];         /* of the blocks */
    int64_t left[TIERS];         /* the last sample that has left each tier, or 0 */
};

/* What few tallies have. */
struct tally_extras {
    struct buffer notes;     /* those in the head */
    struct buffer backdated; /* packed numbers, to be added to whatever blocks say */
};

/* A set of numbers with a description, and, if it is in a stream, with a history. */
struct tally {
    ctr_value first_field;

    /* The changes that are in no block yet: for each sample, its index and packed numbers. */
    struct buffer head;
    uint32_t last_in_head; /* where the last of those starts */

    bool is_gauge : 1;  /* its fields are those of enum gauge_field, and any after them */
    bool in_blocks : 1; /* some block has had a chunk of it */
    bool unsaved : 1;   /* its numbers have changed since the journal last heard of them */
    bool deleted : 1;

    uint64_t id;           /* above 0, and never used again */
    int64_t changed_after; /* no change or note is later than the sample after this one */

    /* tallies_raise() needs nothing from here on, so it has fewer cache lines to wait for. */
    struct buffer other_fields; /* packed */
    struct stream *stream;      /* or NULL */
    uint64_t stamp;             /* its owner's to use; it has no history */
    struct tally_extras *extras;
    size_t *payer; /* kept up to date with the memory that the tally takes; or NULL */
    uint32_t description_size;
    uint8_t description[];
};

/* The journal's records. These numbers are in the store. */
enum record_type {
    RECORD_STREAM = 1,
    RECORD_CREATE,
    RECORD_DELETE,
    RECORD_STAMP,
    RECORD_CHANGES,
    RECORD_BACKDATE,
    RECORD_NOTE,
    RECORD_UNWEIGHED_SAMPLE, /* of version 2 */
    RECORD_COMMIT,
    RECORD_ARCHIVE, /* this and the next are for checkpoints */
    RECORD_STATE,
    RECORD_SETTINGS,
    RECORD_SAMPLE,
    RECORD_RISES,
};

#define MIN_STORE_SIZE (INT64_C(64) << 10)
#define MAX_STORE_SIZE (INT64_C(4) << 30)
#define MIN_INTERVAL MILLISECOND
#define MAX_INTERVAL DAY

/* What the user chose. Each is 0 until it is known. */
struct store_settings {
    size_t size; /* of history, in bytes */
    int64_t interval;
};

struct archive {
    struct store_settings settings;
    size_t size; /* the most bytes that history is to take: less than that on a small disk */
    LIST(struct stream *) streams;
    struct tallies tallies;
    uint64_t last_id;
    size_t deleted; /* tallies that are still in the lists */

    struct sample_list head; /* the samples that are in no block yet */
    size_t head_bytes;       /* in all tallies' heads */
    size_t tally_bytes;      /* of memory, apart from those */
    uint64_t pages_aged;     /* of blocks that have been merged or dropped, ever */

    struct buffer records;  /* since the last commit */
    struct tallies unsaved; /* in no order */
    struct buffer scratch;
};

/*
 * A loop over many tallies would mostly wait for memory: for each tally, and then for its head. So
 * it asks for the one twice this many turns ahead, and for the other this many.
 */
enum { FETCH_AHEAD = 24 };

static inline void fetch_tally(const struct tally *tally)
{
    __builtin_prefetch(&tally->first_field);
    __builtin_prefetch(&tally->changed_after);
}

/* For a loop that reads all of each tally. */
static inline void fetch_ahead(const struct tallies *list, size_t at)
{
    if (at + 2 * FETCH_AHEAD >= list->count)
        return;
    const struct tally *far = list->items[at + 2 * FETCH_AHEAD];
    const struct tally *near = list->items[at + FETCH_AHEAD];

    fetch_tally(far);
    __builtin_prefetch(&far->extras);
    if (near->head.count) {
        __builtin_prefetch(near->head.items);
        __builtin_prefetch(near->head.items + near->head.count - 1);
    }
}

/* 0 before the first. */
static inline int64_t archive_newest(const struct archive *archive)
{
    const struct sample_list *head = &archive->head;

    return head->count ? head->numbers[head->count - 1] : head->before;
}

/* Finds the stream, or makes it. */
struct stream *archive_stream(struct archive *archive, enum stream_role role, uid_t uid);

/* Where the tally with that id is among the archive's, or -1. */
ssize_t archive_find(const struct archive *archive, uint64_t id);

/*
 * Makes all that has changed since the newest sample into the next one, which has that weight. The
 * head must have room.
 */
void archive_end_sample(struct archive *archive, int64_t sample, int64_t weight);

/* Completes archive->records, with the numbers that have changed. */
void archive_record_changes(struct archive *archive);

/* Drops the records and the changes that wait for one, where the file has those or needs none. */
void archive_forget_changes(struct archive *archive);

void archive_release(struct archive *archive);

void put_settings_record(struct buffer *out, const struct store_settings *settings);
void put_stream_record(struct buffer *out, const struct stream *stream);
void put_create_record(struct buffer *out, const struct tally *tally, uint64_t previous_id);

/* A tally of zeros. The description is copied, and never changes or moves. */
struct tally *tally_create(struct archive *archive, struct stream *stream, bool is_gauge,
                           const void *description, size_t size);

/* Accepts NULL. Its chunks go when their blocks are next merged. */
void tally_delete(struct archive *archive, struct tally *tally);

/* Frees what it points to, and tells nobody. */
void tally_free_contents(struct tally *tally);

/* From now on *payer includes its weight: roughly, the memory that it and its owner take for it. */
void tally_charge(struct tally *tally, size_t *payer);

/* The numbers as they are now. NULL counts as a tally of zeros. */
void tally_read(const struct tally *tally, struct numbers *numbers);

/* How they have changed since the newest sample: packed, or no bytes at all; and unpacked. */
struct cursor tally_pending(const struct archive *archive, const struct tally *tally);
void tally_read_pending(const struct archive *archive, const struct tally *tally,
                        struct numbers *change);

/*
 * Its head, as a chunk. What has happened since the newest sample has the index after that one's.
 */
void tally_read_head(const struct archive *archive, const struct tally *tally,
                     struct tally_chunk *chunk);

/* The numbers after so many of the head's samples. */
void tally_read_in_head(const struct tally *tally, unsigned samples, struct numbers *numbers);

/*
 * Empties its head, once that is in a block. It keeps the room, since a tally that has changed will
 * change again; but gives that up if the head was empty already.
 */
void tally_clear_head(struct archive *archive, struct tally *tally);

void tally_add(struct archive *archive, struct tally *tally, const struct numbers *change);

/* What field 0 of a tally in a stream has gained. */
struct tally_rise {
    struct tally *tally;
    uint64_t amount; /* above 0 */
};

/* As tally_add() for each. This is most of what a busy countd does, so it has a short way. */
void tallies_raise(struct archive *archive, const struct tally_rise *rises, size_t count);

void tally_set(struct archive *archive, struct tally *tally, const struct numbers *numbers);

/* Adds to its numbers at every sample alike, as if it had always had that much more. */
void tally_backdate(struct archive *archive, struct tally *tally, const struct numbers *change);

void tally_set_stamp(struct archive *archive, struct tally *tally, uint64_t stamp);

/* The tally must be in a stream. The note belongs to the next sample. */
void tally_add_note(struct archive *archive, struct tally *tally, uint64_t rank,
                    struct cursor content);

#endif
