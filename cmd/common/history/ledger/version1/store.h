/*
 * Reads a store of version 1, which release 1.0 wrote; countd-store(5) has its format. No byte of
 * it is trusted. Each user has numbered cells. An arena counts in a lane of its program, on top of
 * what earlier arenas left there, and a track is one series in one lane, with a cell for each of
 * its parts. The journal gives the cells as they are now, and the ring how they changed at each
 * sample.
 */
#ifndef COMMON_HISTORY_LEDGER_VERSION1_STORE_H
#define COMMON_HISTORY_LEDGER_VERSION1_STORE_H

#include "common/history/ledger/ledger.h"
#include "format/name.h"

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

#endif
