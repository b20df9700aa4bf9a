/* Carries an open arena's numbers into a lane, at a cost that follows what has changed. */
#ifndef COUNTD_COLLECT_FEED_H
#define COUNTD_COLLECT_FEED_H

#include "read/arena.h"
#include "store/ledger.h"

/* A histogram or a timer, and enough of its last reading to tell whether it has changed. */
struct watched {
    size_t index;
    ctr_value count;                 /* -1 until it has been read */
    struct ctr_distribution summary; /* with no buckets */
};

struct feed {
    struct ctr_arena *arena;
    struct tracks tracks; /* by the arena's index; NULL for a series that there was no room for */
    int64_t *values, *previous;
    struct {
        struct watched *items;
        size_t count, capacity;
    } distributions;
};

int feed_read(struct feed *feed, struct lane *lane, struct ctr_error *error);

/* Follows the arena to another lane. */
void feed_move(struct feed *feed, struct lane *lane);

/* Closes the arena too, and leaves the feed zeroed. */
void feed_close(struct feed *feed);

/* The slow way, for a file that can only be read whole. */
void feed_snapshot(const struct ctr_snapshot *snapshot, struct lane *lane);

#endif
