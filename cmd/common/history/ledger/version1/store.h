/*
 * Reads a store of version 1, which release 1.0 wrote. No byte of it is trusted. This comment is
 * the specification of that format. Words, numbers and seals are as in countd-store(5), and a field
 * is a number unless it is marked as signed (s) or text (t).
 *
 * Each user has an account of numbered cells. An arena counts in a lane of its program, on top of
 * what earlier arenas left there. A track is one series in one lane, with a cell for each of its
 * parts. The journal gives the cells as they are now, and the ring how they changed at each sample,
 * so the past is the present less the changes since.
 *
 * THE FILE is a header block, a ring of blocks, a spare copy of the checkpoint, and the journal. A
 * block is 4,096 bytes, and blocks not yet used are holes. The header is seven words, at byte 0 and
 * again at 2,048: "ctrstore", the version, a seal, how many blocks of the ring are in use, the
 * journal's offset and size, and the spare's offset.
 *
 * Each entry of THE JOURNAL is a seal, a word with the size of its records, and the records. The
 * first entry is a checkpoint of everything, and later ones hold what changed. The spare is the
 * first entry again, in blocks of its own. A record starts with its type, and concerns the account
 * and the program that were last named. A stream's end is the serial number of its last block, the
 * bytes used in that, and its last sample.
 *
 *   1 timeline  its stream's end; the last sample's clock and time; an identifier of the boot, and
 *               the clock's offset (s) from CLOCK_MONOTONIC in it
 *   2 account   the uid, the number of cells, and its stream's end
 *   3 frame     a size, and that many bytes of pieces: the newest sample
 *   4 program   name (t), source (t), gid, and the mode's bits for reading by group and others
 *   5 series    the program's next: kind (1 counter, 2 gauge, 3 histogram, 4 timer); name,
 *               category, title and help, each 0 for that of the series before, or 1 and text; how
 *               many labels, and their keys and values (t)
 *   6 lane      its index; its latest arena's inode, start time (s), pid (s), name (t) and state
 *               (1 live, 2 exited, 3 dead); the first sample with that arena, and the first
 *               without; how many of its marks were read
 *   7 track     the indices of its series and lane, its first sample, whether the lane's latest
 *               arena has it, and how many parts follow. Each part is an enum v1_role, a cell, the
 *               value (s), its change since the newest sample (s), and the value when that arena
 *               came (s)
 *   8 mark      time (s), pid (s), its arena's start time (s), the first sample after it, text (t)
 *   9 receipt   the inode, start time (s) and pid (s) of an arena that has been counted to its end
 *
 * A block of THE RING starts with four words: a seal; its owner's uid, and in the upper half the
 * bytes used after these words; its serial number among that owner's blocks; and the last sample
 * that earlier ones have a part of. An owner's blocks are a stream.
 *
 * Owner 4294967295 is the timeline, and has two words for each sample, both in nanoseconds: twice a
 * monotonic clock, plus 1 after a gap; and the time since the epoch.
 *
 * A user's stream holds a frame for each sample, at level 0. A sample whose number is a multiple of
 * 32, 1,024 or 32,768 also has one for that many samples together, at level 1, 2 or 3. A frame is a
 * run of pieces, and has none if nothing changed. In a block, each piece follows a number: 4 times
 * its sample's distance from the one in the block's fourth word, plus its level. A piece is its
 * first cell, how many cells it spans, its size, and then these tokens:
 *
 *   0 to 127          the next cell rose by this
 *   128 to 191        1 to 64 cells did not change
 *   192 to 253, b     the next changed by 256 * (this - 192) + b - 4096, where b is a byte
 *   254, a number     that many cells did not change
 *   255, a signed     the next changed by that
 */
#ifndef COMMON_HISTORY_LEDGER_VERSION1_STORE_H
#define COMMON_HISTORY_LEDGER_VERSION1_STORE_H

#include "common/history/ledger/ledger.h"
#include "format/name.h"

enum { V1_BLOCK_SIZE = 4096, V1_BLOCK_HEAD = 32 };
#define V1_TIMELINE_OWNER UINT32_MAX

enum v1_role {
    V1_VALUE, /* or a distribution's sum */
    V1_PRESENT,
    V1_MIN, /* INT64_MAX less the minimum */
    V1_MAX,
    V1_LAST, /* plus one */
    V1_OPEN,
    V1_BELOW_FLOOR,
    V1_PREEMPTED,
    V1_KNOWS_PREEMPTED,
    V1_ARENA_MIN, /* these two are of the lane's latest arena alone */
    V1_ARENA_MAX,
    V1_BUCKETS = 16,
};

struct v1_cell {
    ctr_value value;    /* as last read */
    ctr_value recorded; /* at the newest sample */
    ctr_value base;     /* when the lane's latest arena came */
};

struct v1_part {
    uint32_t role, cell;
};

struct v1_track {
    size_t lane;
    int64_t born; /* the first sample with it */
    bool bound;   /* the lane's latest arena has the series */
    LIST(struct v1_part) parts;
};

struct v1_series {
    struct ctr_series definition;
    LIST(struct v1_track) tracks;
    struct v1_program *program;
    struct series *migrated; /* these two are the migration's to use */
    bool changed;
};

struct v1_lane {
    struct arena_identity identity; /* of its latest arena */
    const char *name;
    enum ctr_state state;
    int64_t since, until; /* the first samples with that arena, and without */
    uint64_t marks_seen;
    uint64_t run; /* the migration's to use */
};

struct v1_mark {
    const char *text;
    int64_t time, pid, started;
    int64_t sample; /* the first after it; 0 if it is older than history */
};

struct v1_program {
    struct program_key key;
    LIST(struct v1_series *) series;
    LIST(struct v1_lane) lanes;
    LIST(struct v1_mark) marks;
    struct program *migrated; /* the migration's to use */
};

struct v1_block {
    uint32_t owner;
    uint64_t serial;
    int64_t before; /* the last sample that the stream's earlier blocks have a part of */
    struct cursor bytes;
};

struct v1_stream {
    uint64_t serial, used; /* of its last block */
    int64_t last;          /* sample */
    const struct v1_block *blocks;
    size_t block_count;
};

struct v1_account {
    uid_t uid;
    LIST(struct v1_cell) cells;
    LIST(uint32_t) ahead; /* cells whose value may differ from that recorded */
    LIST(struct v1_program *) programs;
    LIST(struct arena_identity) receipts;
    struct v1_stream stream;
};

struct v1_store {
    LIST(struct v1_account *) accounts;
    struct v1_stream timeline;
    uint64_t boot;
    int64_t offset;

    /* What the rest points into. */
    struct buffer journal, spare, ring;
    LIST(struct v1_block) blocks;
    struct ctr_pool pool;
};

/* Fills a zeroed store with what is whole of the file. Returns as load_archive() does. */
int v1_read(struct v1_store *store, const struct store_file *file, struct ctr_error *error);
void v1_release(struct v1_store *store);

/* All that was written to the stream for the samples after this one is still there. */
int64_t v1_horizon(const struct v1_stream *stream);

/* The sample must be after the timeline's horizon, and not after its last. */
struct moment v1_moment(const struct v1_store *store, int64_t sample, bool *after_gap);

/* Goes through the changes in a stream, oldest first. Zero it, but for the stream. */
struct v1_changes {
    const struct v1_stream *stream;
    size_t next_block;
    struct cursor block, piece;
    int64_t sample;
    uint64_t cell, end;
};

/* Gives the next change, unless that is at a sample after through. */
bool v1_next_change(struct v1_changes *changes, int64_t through, uint64_t *cell, ctr_value *amount);

/* For v1_read(). The journal must have been read, since it says where each stream ends. */
void v1_read_ring(struct v1_store *store, const struct store_file *file, uint64_t blocks);

/* A piece has one sample's changes to a run of cells. */
void v1_start_piece(struct v1_changes *changes, struct cursor *in);
bool v1_next_in_piece(struct v1_changes *changes, uint64_t *cell, ctr_value *amount);

#endif
