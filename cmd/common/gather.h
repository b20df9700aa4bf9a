/* Reads what a query names directly: files, processes' arenas, or the arena directory. */
#ifndef COMMON_GATHER_H
#define COMMON_GATHER_H

#include "common/query.h"
#include "read/arena.h"

/* Arenas kept open between readings, so that one whose program exits can still be read. */
struct held_arenas {
    struct held_arena {
        char *path;
        struct ctr_arena *arena; /* NULL if it had ended, and is not wanted */
    } * items;
    size_t count, capacity;
    bool begun;
};

/* What could not be read in this run. */
struct unreadable {
    size_t denied, damaged;
    char *first_denied;
};

extern struct unreadable unreadable;

void gather(const struct query *query, struct ctr_snapshot *snapshot);

/*
 * The readings that another will follow, and the last one, which lets go of what is held. Each but
 * the first also has the arenas that have ended since the one before: the last, without their
 * gauges, unless ended arenas are wanted. held starts zeroed.
 */
void gather_before(const struct query *query, struct held_arenas *held,
                   struct ctr_snapshot *snapshot);
void gather_after(const struct query *query, struct held_arenas *held,
                  struct ctr_snapshot *snapshot);

/* Whether ended arenas were asked for. */
bool wants_ended(const struct query *query);

/* False if the query names a pipe. */
bool can_read_again(const struct query *query);

#endif
