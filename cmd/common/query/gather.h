/* Reads what a request names directly: files, processes' arenas, or the arena directory. */
#ifndef COMMON_QUERY_GATHER_H
#define COMMON_QUERY_GATHER_H

#include "common/query/query.h"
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

void gather(const struct request *request, struct ctr_snapshot *snapshot);

/*
 * The readings that another will follow, and the last one, which lets go of what is held. Each but
 * the first also has the arenas that have ended since the one before: the last, without their
 * gauges, unless ended arenas are wanted. held starts zeroed.
 */
void gather_before(const struct request *request, struct held_arenas *held,
                   struct ctr_snapshot *snapshot);
void gather_after(const struct request *request, struct held_arenas *held,
                  struct ctr_snapshot *snapshot);

/* False if the request names a pipe. */
bool can_read_again(const struct request *request);

#endif
