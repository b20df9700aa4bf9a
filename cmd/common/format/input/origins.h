/* Finds the origin of a record that names it, however a file's records have been ordered. */
#ifndef COMMON_FORMAT_INPUT_ORIGINS_H
#define COMMON_FORMAT_INPUT_ORIGINS_H

#include "snapshot/snapshot.h"

/* The origins that one file has added to a snapshot. */
struct origins {
    struct ctr_snapshot *snapshot;
    void *tree;
};

/* The origin with the draft's arena, program, user and pid; added from it if it is new. */
struct ctr_origin *origins_find(struct origins *origins, const struct ctr_origin *draft);

/* The same, but one of another pid will do. */
struct ctr_origin *origins_find_any_pid(struct origins *origins, const struct ctr_origin *draft);

void origins_release(struct origins *origins);

#endif
