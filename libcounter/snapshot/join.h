/* Walks two sorted snapshots side by side, and pairs each series with its like in the other. */
#ifndef CTR_SNAPSHOT_JOIN_H
#define CTR_SNAPSHOT_JOIN_H

#include "snapshot/sort.h"

/* Set the first three members, and leave the rest zeroed. */
struct ctr_join {
    const struct ctr_snapshot *left_snapshot, *right_snapshot;
    ctr_series_order *compare;       /* by origin, or by program if both were merged so */
    struct ctr_series *left, *right; /* the current pair; one is NULL if that side lacks it */
    size_t next_left, next_right;
};

/* Moves to the next pair; false once there is none. */
bool ctr_join_next(struct ctr_join *join);

#endif
