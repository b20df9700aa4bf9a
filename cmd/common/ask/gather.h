/* Reads what a request names without countd: files, processes' arenas, or the arena directory. */
#ifndef COMMON_ASK_GATHER_H
#define COMMON_ASK_GATHER_H

#include "common/request/request.h"
#include "read/arena.h"

/* One reading. Set the first two members, and any of the choices; leave the rest zeroed. */
struct gathering {
    const struct request *request;
    struct ctr_snapshot *snapshot;

    /* Choices. */
    bool ended_too;     /* read arenas that have ended, whether or not the request wants them */
    bool pids_may_lack; /* -p of a process that does not exist is no error */
    /* Gets each arena of a wanted program, once it is read, to keep or close. NULL closes them. */
    void (*keep)(void *context, const char *path, struct ctr_arena *arena, enum ctr_state state);
    void *context;

    /* What could not be read. Damage is also a warning in the snapshot, but a denial is not. */
    size_t damaged, denied;
    const char *first_denied; /* a path, in the snapshot's memory */

    void *seen; /* the paths met so far, for tsearch(): two pids may share an arena */
    size_t found;
};

/*
 * Adds at least what the request wants to the snapshot, unsorted, and ends the gathering. A bad
 * arena among good ones is a warning. The error names what could not be read at all.
 */
int gather(struct gathering *gathering, struct ctr_error *error);

/* Before gather(): reads an arena that is open already, or if it is NULL, passes that path over. */
void gather_arena(struct gathering *gathering, const char *path, struct ctr_arena *arena);

/* False if the request names a pipe. */
bool can_read_again(const struct request *request);

#endif
