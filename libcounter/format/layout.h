/*
 * The arena, stated once. Version 2 is version 1 with thread cells.
 *
 *   header ──first_block──▶ block ──next──▶ block ...      128 slots each: a list, then cells
 *     │                       ├─thread_cells[slot]─▶ cell ─▶ cell ...
 *     │                       └─records[slot]─▶ record     kind, name, labels, help
 *     │                                           ├─part─▶ histogram ──rows[stripe]─▶ row
 *     │                                           └─part─▶ value
 *     ├──first_loss──▶ loss ──next──▶ loss ...             what could not be counted
 *     └──first_holder──▶ holder ──next──▶ holder ...       a process that has process gauges
 *                          └─first_share─▶ share ...       the slot of what it holds of one
 *
 * Integers are in the writer's byte order. A link is a uint32_t count of bytes from the start of
 * the file; 0 is none. Nothing moves or is freed. A writer fills a part, then stores its link with
 * release order; a reader loads links, and every word that changes, atomically.
 *
 * The file is sparse. Every part lies below header.used, and there is no hole below that, so a
 * reader touches nothing above it. used grows before a link is stored: a link past the used that
 * a reader last saw calls for loading used again. A copy may be cut at used.
 */
#ifndef CTR_FORMAT_LAYOUT_H
#define CTR_FORMAT_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#include "format/buckets.h"
#include "format/name.h"

#define CTR_LAYOUT_MAGIC "ctrarena" /* 8 bytes, no NUL */
#define CTR_LAYOUT_VERSION 1
#define CTR_LAYOUT_THREADED_VERSION 2 /* of an arena that has thread_stripes */
#define CTR_LAYOUT_MAX_THREAD_STRIPES 1024
#define CTR_LAYOUT_MAX_SIZE 0xffff0000U
#define CTR_LAYOUT_LINE 128 /* what two CPUs never share */
#define CTR_LAYOUT_SLOTS 128
#define CTR_LAYOUT_MAX_SPARES 8
#define CTR_LAYOUT_MARKS 64
#define CTR_LAYOUT_REFUSED 128
#define CTR_LAYOUT_MAX_LOSSES 32
#define CTR_LAYOUT_MAX_HOLDERS 32768
#define CTR_LAYOUT_MAX_SCALE 9
#define CTR_LAYOUT_BRANCH 1
#define CTR_LAYOUT_BRANCH_BITS 4

/*
 * Bytes of the file that carry open-file-description locks; see format/lifetime.h. The first byte
 * of a holder may carry one too.
 */
enum ctr_layout_lock {
    CTR_LAYOUT_LOCK_LIVE,   /* held until the last writer's mapping is gone */
    CTR_LAYOUT_LOCK_MEMBER, /* the same, but each writer lets go of it in exit() */
    CTR_LAYOUT_LOCK_TRACE,  /* held by ctr-trace */
    CTR_LAYOUT_LOCK_IN_USE, /* a lasting arena's writers share it; ctr-rm takes it alone */
};

enum ctr_layout_flag {
    CTR_LAYOUT_KEPT = 1 << 0,    /* CTR_KEEP=1: only ctr-rm removes it */
    CTR_LAYOUT_PREEMPT = 1 << 1, /* CTR_PREEMPT=1: without it, a timer's preempted is unknown */
    CTR_LAYOUT_EXITED = 1 << 2,  /* once no longer live, it is "exited" and not "dead" */
    CTR_LAYOUT_LASTING = 1 << 3, /* it outlives its writers: see format/lifetime.h */
    CTR_LAYOUT_LEFT_FOR_COUNTD =
        1 << 4,                  /* its last writer would have removed it, but for a heartbeat */
    CTR_LAYOUT_SLOWEST = 1 << 5, /* each timer has a link to a table: see format/slowest.h */
    CTR_LAYOUT_RELAY = 1 << 6,   /* its gauges and values can be absent: see write/relay.h */
    CTR_LAYOUT_SOURCE_DOWN = 1 << 7, /* a relay's, for as long as it cannot read its source */
};

/* What a relay's gauge holds while it is absent. A value that is absent has a stamp of 0. */
#define CTR_LAYOUT_ABSENT INT64_MIN

/* The first four are those of enum ctr_kind. A reader skips a record of a kind new to it. */
enum ctr_layout_kind {
    CTR_LAYOUT_COUNTER = 1,
    CTR_LAYOUT_GAUGE,
    CTR_LAYOUT_HISTOGRAM,
    CTR_LAYOUT_TIMER,
    CTR_LAYOUT_PROCESS_GAUGE,
    CTR_LAYOUT_VALUE,
};

/* Why something was not counted. */
enum ctr_layout_reason {
    /* A series was not published. */
    CTR_LAYOUT_NO_ROOM,    /* CTR_SIZE, a resource limit or a full file system */
    CTR_LAYOUT_KIND_CLASH, /* its name is another kind's */
    CTR_LAYOUT_PAST_LIMIT, /* one of format/name.h */
    CTR_LAYOUT_INVALID,    /* an empty name or key, a repeated key, a key with no value */
    CTR_LAYOUT_REASONS,

    CTR_LAYOUT_DROPPED = CTR_LAYOUT_REASONS, /* an observation or a mark had no room */
    CTR_LAYOUT_NEGATIVE,                     /* an amount below 0 was counted as 0 */
    CTR_LAYOUT_TITLES,                       /* different titles gave one name */
    CTR_LAYOUT_MOVED,                        /* ctr_detach() may have split an update */
    CTR_LAYOUT_LOSS_REASONS,
};

/* When a loss began, and when it last grew, in nanoseconds since the epoch. */
struct ctr_layout_times {
    int64_t first, last;
};

struct ctr_layout_header {
    /* Fixed before the file has a name, except as noted. Writers read these often. */
    char magic[8];
    uint32_t version;
    uint32_t flags;     /* EXITED and SOURCE_DOWN change later */
    uint64_t id;        /* random: tells arenas apart, whatever their file is called */
    int64_t start_time; /* nanoseconds since the epoch */
    int64_t end_time;   /* the same; stored before EXITED, and 0 until then */
    int32_t pid;        /* the creator's, in its own namespace; 0 if LASTING */
    uint32_t program;   /* link to a string, which ctr_set_program() replaces */
    uint32_t size;      /* the most that used can become */
    uint32_t stripes;   /* 1 to CTR_MAX_STRIPES */
    uint32_t spares;    /* further stripes, for atomic adds beside rseq ones */
    uint32_t span_cost; /* nanoseconds taken off each span; 0 until a timer is defined */
    /* Recording is on while trace_until is not 0. format/trace.h has the meaning of all three. */
    int64_t trace_until;
    int64_t trace_longer_than;
    uint32_t trace_ring;
    uint32_t reserved_padding;
    uint64_t inode;          /* if LASTING: its file's, which tells it from a copy */
    uint32_t series_room;    /* writers only: the most that all but extras may take; 0 for size */
    uint32_t thread_stripes; /* the most thread cells that a slot may have */
    /* If RELAY. All are nanoseconds, and the last two change with each round. */
    int64_t relay_patience; /* how long readers are to wait for a round, or for the next relay */
    int64_t relay_time;     /* since the epoch: its last round, or the first of those that failed */
    int64_t relay_due;      /* by CLOCK_MONOTONIC: when the patience with it runs out */

    /* To allocate: back the file past the new end, raise committed, compare-and-swap used. */
    uint32_t used;
    uint32_t committed;
    /*
     * Rises after a record is listed in its block, and after program changes. A reader loads it
     * first; while it stays the same, there is nothing new to find.
     */
    uint32_t generation;
    uint32_t first_block;
    uint32_t last_block; /* writers only: where to start looking for a free slot */
    uint32_t marks;      /* link to CTR_LAYOUT_MARKS marks; 0 before the first */
    uint64_t mark_count;
    uint64_t dropped; /* observations and marks for which there was no room */
    uint32_t unpublished[CTR_LAYOUT_REASONS];      /* series, by reason */
    uint32_t unpublished_name[CTR_LAYOUT_REASONS]; /* link to the first one's name, or 0 */
    uint32_t root; /* writers only: the trie of each name's first record */
    uint32_t first_holder;
    uint32_t holder_count; /* writers only */
    uint32_t next_holder;  /* writers only: where the search for a vacant one goes on */
    uint32_t extras;       /* writers only: the bytes that they take; see ctr_layout_extras_for() */
    uint32_t first_loss;
    struct ctr_layout_times unnamed_when; /* of the losses that have no entry in that list */
    uint32_t unnamed_reasons;             /* and a bit for each of their reasons */
    uint32_t holders_wanted;              /* writers only: up to so many, none is searched for */
    uint64_t unnamed_start;               /* how their names all begin: see CTR_LAYOUT_HAS_START */

    /* Writers only: hashes of the first unpublished series, so that each counts once. */
    uint32_t refused[CTR_LAYOUT_REFUSED];
};

/*
 * Aligned to CTR_LAYOUT_LINE. A slot's value is the sum, modulo 2^64, of cells[i][slot] for i
 * below ctr_layout_cell_rows(): first the base that CTR_SET moves, then the stripes, then the
 * spares; and of its thread cells. That is a counter's or a gauge's value, and a timer's open (show
 * less than 0 as 0).
 */
struct ctr_layout_block {
    uint32_t next;         /* always greater than this block's own offset */
    uint32_t number;       /* 0, 1, ... along the chain */
    uint32_t taken;        /* writers only: slots handed out */
    uint32_t thread_cells; /* link to a link for each slot, to its first; or 0 */
    uint32_t reserved[28];
    /* Links, each stored once, in any order. One may stay 0 for good while later ones fill. */
    uint32_t records[CTR_LAYOUT_SLOTS];
    uint64_t cells[][CTR_LAYOUT_SLOTS];
};

#define CTR_LAYOUT_LISTS_SIZE (CTR_LAYOUT_SLOTS * sizeof(uint32_t))

/*
 * A cell that one thread at a time adds to. Aligned to its size. A slot's list has the oldest
 * first, so a reader that stops at a cell which is new to it misses only what has just been
 * counted.
 */
struct ctr_layout_thread_cell {
    uint64_t value;
    uint32_t next;
    uint32_t stripe; /* writers only */
};

/* Aligned to 4. What a reader needs of it never changes. No two have the same name and labels. */
struct ctr_layout_record {
    /* Only writers use the fields before kind. */
    uint32_t same_name; /* in a name's first record: the trie of those with other labels */
    uint32_t same_hash; /* the next record of the same hash in this trie */
    /* In a family's overflow series: how many others it has, and the most allowed plus 1, or 0. */
    uint32_t family_size;
    uint32_t family_limit;
    uint32_t hash;
    uint32_t block;
    uint8_t slot;
    uint8_t listed; /* it is in its block's records[], where readers find it */
    uint8_t kind;
    uint8_t label_count;
    uint32_t part; /* link to what its kind needs beside a slot: see ctr_layout_part_size() */
    uint32_t text_size;
    /*
     * Strings, each ending in NUL: the folded name; label_count keys and values, alternating and
     * sorted by key as strcmp() does; category; title; help. All but the name are as written.
     */
    char text[];
};

/* Writers only. A link in a trie leads to a record or, with CTR_LAYOUT_BRANCH added, a branch. */
struct ctr_layout_branch {
    uint32_t links[1 << CTR_LAYOUT_BRANCH_BITS]; /* by the hash's next bits, lowest first */
    uint32_t replaced;                           /* the record whose place this took */
};

/*
 * Aligned to CTR_LAYOUT_LINE. min and max are widened before a bucket is added to, so a reader
 * that loads them first need only read the buckets between them. While empty, min > max.
 */
struct ctr_layout_histogram {
    int64_t min;
    int64_t max;
    uint32_t rows[]; /* ctr_layout_links() of them; a stripe's is 0 until it observes */
};

/*
 * One stripe's share of a histogram, aligned to CTR_LAYOUT_LINE. The histogram is the sum of its
 * rows, and its count is the sum of their buckets.
 */
struct ctr_layout_row {
    uint64_t sum; /* modulo 2^64 */
    /* Timers only. */
    uint64_t below_floor; /* these spans are in the buckets too */
    uint64_t preempted;   /* these are not */
    uint64_t last_stamp;  /* the timer's last is that of the row where this is greatest; 0: none */
    int64_t last;
    /* Writers only: until the timers' clock reads slow_until, only a longer span is a slow one. */
    int64_t slow_above;
    uint64_t slow_until;
    uint64_t reserved[9];
    uint64_t buckets[CTR_BUCKETS];
};

/*
 * A value's part, aligned to CTR_LAYOUT_LINE. Its number is digits[scale] / 10^scale. A writer
 * stores the digits and then the stamp, and a reader loads them in the other order. Since each
 * scale has a word of its own, whatever a reader finds is a number that was set, however writers
 * race or die. The record is listed in its block only once the value has been set.
 */
struct ctr_layout_value {
    uint64_t stamp; /* when it was set, in nanoseconds since the epoch; the low bits are scale */
    int64_t digits[CTR_LAYOUT_MAX_SCALE + 1];
};

#define CTR_LAYOUT_SCALE_MASK 15

/* A process gauge's part, which is for writers only. Its own slot stays 0. */
struct ctr_layout_process_gauge {
    uint32_t first_share;
};

/* How the end of a holder's process is noticed. */
enum ctr_layout_watch {
    CTR_LAYOUT_WATCH_NONE,  /* it is not: the holder counts while the arena is live */
    CTR_LAYOUT_WATCH_LOCK,  /* the kernel frees the lock on the holder's first byte */
    CTR_LAYOUT_WATCH_MUTEX, /* the kernel clears the thread id in the word of a robust mutex */
};

#define CTR_LAYOUT_THREAD_MASK 0x3fffffffU

/*
 * One process's place among those that hold process gauges, aligned to CTR_LAYOUT_LINE. A process
 * gauge is the sum of its shares in the holders whose turn is odd and whose process lives. A new
 * process takes over a dead one's holder: it makes turn even, zeroes the shares, and makes turn
 * odd. So a reader loads turn, tests the process, sums a share, and uses that if turn is still the
 * same.
 */
struct ctr_layout_holder {
    uint32_t next;
    uint32_t watch;
    uint32_t turn;
    uint32_t first_share;
    uint32_t mutex_word; /* link, for CTR_LAYOUT_WATCH_MUTEX */
    uint32_t reserved[11];
    uint64_t mutex[8]; /* writers only: a pthread_mutex_t */
};

/* What one holder has of one process gauge: a slot that no record names. Aligned to 4. */
struct ctr_layout_share {
    uint32_t next;  /* of the same holder */
    uint32_t gauge; /* the gauge's block's number, times CTR_LAYOUT_SLOTS, plus its slot */
    uint32_t block; /* link to the share's own block */
    uint32_t slot;
    /* Writers only. */
    uint32_t holder;
    uint32_t next_of_gauge;
};

/*
 * Aligned to 8. Mark number n, from 1 to mark_count, is at index (n - 1) % CTR_LAYOUT_MARKS. A
 * reader copies it, and skips it unless its number is n and its check is ctr_layout_mark_check().
 */
struct ctr_layout_mark {
    uint32_t check;
    int32_t pid;
    uint64_t number;
    int64_t time;                /* nanoseconds since the epoch */
    char text[CTR_MAX_NAME + 1]; /* padded with NULs */
};

/*
 * What was lost of one name, for one reason. Aligned to 8. The list has at most
 * CTR_LAYOUT_MAX_LOSSES, oldest first. A writer counts a loss here before it does in the header's
 * total, so a total that is more than its entries stands for losses of unknown names.
 */
struct ctr_layout_loss {
    uint32_t next;
    uint16_t reason;
    uint16_t name_size; /* with its NUL */
    uint64_t count;     /* of series, if they were not published; else of updates */
    struct ctr_layout_times when;
    char name[];
};

/* Set in unnamed_start once that is known. Its other seven bytes are ASCII, the lowest first. */
#define CTR_LAYOUT_HAS_START (UINT64_C(1) << 56)
#define CTR_LAYOUT_START_BYTES 7

_Static_assert(offsetof(struct ctr_layout_header, unnamed_start) == 248, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, unnamed_when) == 224, "frozen");
_Static_assert(offsetof(struct ctr_layout_loss, name) == 32, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, trace_until) == 64, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, inode) == 88, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, relay_patience) == 104, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, first_holder) == 204, "frozen");
_Static_assert(sizeof(struct ctr_layout_holder) == CTR_LAYOUT_LINE, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, used) == CTR_LAYOUT_LINE, "frozen");
_Static_assert(offsetof(struct ctr_layout_header, refused) == 2 * CTR_LAYOUT_LINE, "frozen");
_Static_assert(sizeof(struct ctr_layout_header) == 768, "frozen");
_Static_assert(offsetof(struct ctr_layout_block, cells) == 5 * CTR_LAYOUT_LINE, "frozen");
_Static_assert(offsetof(struct ctr_layout_record, text) == 36, "frozen");
_Static_assert(offsetof(struct ctr_layout_histogram, rows) == 16, "frozen");
_Static_assert(sizeof(struct ctr_layout_row) == 61 * CTR_LAYOUT_LINE, "frozen");
_Static_assert(sizeof(struct ctr_layout_mark) == 280, "frozen");

static inline bool ctr_layout_is_known(uint32_t version)
{
    return version == CTR_LAYOUT_VERSION || version == CTR_LAYOUT_THREADED_VERSION;
}

/* A reader passes the functions below a checked copy of the header. */
static inline uint32_t ctr_layout_stripes(const struct ctr_layout_header *header)
{
    return header->stripes + header->spares;
}

static inline uint32_t ctr_layout_cell_rows(const struct ctr_layout_header *header)
{
    return 1 + ctr_layout_stripes(header);
}

static inline size_t ctr_layout_block_size(const struct ctr_layout_header *header)
{
    return sizeof(struct ctr_layout_block) +
           ctr_layout_cell_rows(header) * sizeof(uint64_t[CTR_LAYOUT_SLOTS]);
}

static inline bool ctr_layout_has_histogram(unsigned kind)
{
    return kind == CTR_LAYOUT_HISTOGRAM || kind == CTR_LAYOUT_TIMER;
}

/* A histogram has a link for each stripe's row, and a timer may have one more. */
static inline uint32_t ctr_layout_links(const struct ctr_layout_header *header, unsigned kind)
{
    bool has_table = kind == CTR_LAYOUT_TIMER && (header->flags & CTR_LAYOUT_SLOWEST);

    return ctr_layout_stripes(header) + has_table;
}

/* The size of a record's part; 0 for a kind that has none. */
static inline size_t ctr_layout_part_size(const struct ctr_layout_header *header, unsigned kind)
{
    if (ctr_layout_has_histogram(kind))
        return sizeof(struct ctr_layout_histogram) +
               ctr_layout_links(header, kind) * sizeof(uint32_t);
    if (kind == CTR_LAYOUT_VALUE)
        return sizeof(struct ctr_layout_value);
    if (kind == CTR_LAYOUT_PROCESS_GAUGE)
        return sizeof(struct ctr_layout_process_gauge);
    return 0;
}

/*
 * Extras are the parts that an update may need, such as a loss's entry. Since an update makes no
 * system call, writers keep up to this much of the file backed for them, beside all else.
 */
static inline uint64_t ctr_layout_extras_for(uint64_t all_else)
{
    return 4096 + all_else / 6;
}

/* 10^scale, for a scale of at most CTR_LAYOUT_MAX_SCALE. */
static inline int64_t ctr_layout_power_of_ten(unsigned scale)
{
    int64_t power = 1;

    while (scale--)
        power *= 10;
    return power;
}

/* 32-bit FNV-1a of all that follows check. */
static inline uint32_t ctr_layout_mark_check(const struct ctr_layout_mark *mark)
{
    unsigned char bytes[sizeof *mark];
    uint32_t hash = 0x811c9dc5;

    __builtin_memcpy(bytes, mark, sizeof bytes);
    for (size_t i = sizeof mark->check; i < sizeof *mark; i++)
        hash = (hash ^ bytes[i]) * 0x01000193;
    return hash;
}

#endif
