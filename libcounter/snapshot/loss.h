/*
 * A loss: something that went uncounted, so that some number may be too low. A source adds every
 * loss that it knows of to its snapshot. Whether one bears on a request is decided in one place,
 * cmd/common/request/losses.c, and its sentence is made only when it is printed.
 */
#ifndef CTR_SNAPSHOT_LOSS_H
#define CTR_SNAPSHOT_LOSS_H

#include <stdbool.h>
#include <stdint.h>

struct ctr_origin;
struct ctr_snapshot;

/* Each has a row in cmd/common/format/loss.c. No file holds these numbers. */
enum ctr_loss_cause {
    /* In an arena. The first four are in the order of enum ctr_refusal. */
    CTR_LOSS_ROOM,
    CTR_LOSS_CLASH,
    CTR_LOSS_LIMIT,
    CTR_LOSS_INVALID,
    CTR_LOSS_OBSERVATIONS,
    CTR_LOSS_NEGATIVE,
    CTR_LOSS_TITLES,
    CTR_LOSS_MOVED,
    CTR_LOSS_FULL_FAMILY,

    /* In countd. */
    CTR_LOSS_NOT_COUNTED,
    CTR_LOSS_FORGOTTEN_HISTORY,
    CTR_LOSS_FORGOTTEN_LABELS,
    CTR_LOSS_FORGOTTEN_TOTALS,
    CTR_LOSS_FORGOTTEN_PROGRAMS,
    CTR_LOSS_FORGOTTEN_PROCESSES,
    CTR_LOSS_VANISHED,
    CTR_LOSS_DELETED,
    CTR_LOSS_AWAY,
    CTR_LOSS_UNSAVED,
    CTR_LOSS_UNREAD,
    CTR_LOSS_MARKS,
    CTR_LOSS_OLD_MARKS,
    CTR_LOSS_SLOWEST_GONE,
    CTR_LOSS_SLOWEST_MERGED,

    /* Of a relay: see ctr_loss_is_stall(). */
    CTR_LOSS_SOURCE_DOWN,
    CTR_LOSS_RELAY_BLOCKED,
    CTR_LOSS_RELAY_STOPPED,

    /* In reading or measuring. */
    CTR_LOSS_UNREADABLE,
    CTR_LOSS_UNKNOWN_KIND,
    CTR_LOSS_MISSED_PROCESS,
    CTR_LOSS_UNWATCHED,
    CTR_LOSS_LATE,
    CTR_LOSS_OUTLIVED,
    CTR_LOSS_UNMEASURED,

    CTR_LOSS_OTHER, /* a saved snapshot has only its sentence, which is the detail */
    CTR_LOSS_CAUSES,
};

/* The value by which ctr-poll says whether it could read its source. */
#define CTR_UP "up"

/*
 * In a stall, the series that ctr-poll or ctr-host relays are not being brought up to date. The
 * counts catch up when it is over, so it spoils only a range that ends during it.
 */
static inline bool ctr_loss_is_stall(enum ctr_loss_cause cause)
{
    return cause >= CTR_LOSS_SOURCE_DOWN && cause <= CTR_LOSS_RELAY_STOPPED;
}

/* In a draft, any text may be NULL for "". */
struct ctr_loss {
    enum ctr_loss_cause cause;

    /* Whose counts. With no program it touches them all. */
    const char *program, *arena;
    int64_t pid;                     /* or 0 */
    const struct ctr_origin *origin; /* or NULL. It supplies those three, and takes the loss along
                                        if it is dropped */

    /*
     * Which series: a folded name; or the beginning of several and a *; or "*" for any at all. ""
     * stands for some of the program's, whose names are not known.
     */
    const char *name;
    bool and_others; /* besides that name, some that are not known */

    /*
     * When it began and last grew, in nanoseconds since the epoch; 0 if that is not known. A series
     * that a running process cannot publish goes on being lost, and so has no until.
     */
    int64_t since, until;

    int64_t count;      /* of what the cause's sentence counts */
    const char *detail; /* for that sentence: a path, an error's text */
};

/*
 * Copies a draft into the snapshot. One with no origin that differs from an earlier loss only in
 * its count and its until just brings that up to date. Returns 0 or -ENOMEM.
 */
int ctr_snapshot_add_loss(struct ctr_snapshot *snapshot, const struct ctr_loss *draft);

/* Adds the losses that an origin's counters imply, for a source that knows no more. */
int ctr_snapshot_add_origin_losses(struct ctr_snapshot *snapshot, const struct ctr_origin *origin);

/* Adds all of one snapshot's losses to another, without their origins. */
int ctr_snapshot_copy_losses(struct ctr_snapshot *copy, const struct ctr_snapshot *original);

#endif
