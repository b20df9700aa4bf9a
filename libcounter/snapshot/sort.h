/* The order of a snapshot. */
#ifndef CTR_SNAPSHOT_SORT_H
#define CTR_SNAPSHOT_SORT_H

#include "snapshot/snapshot.h"

typedef int ctr_series_order(const struct ctr_series *a, const struct ctr_series *b);

/* By name, then labels, then kind. */
ctr_series_order ctr_series_compare;

/* By program, pid, arena, then user. */
int ctr_origin_compare(const struct ctr_origin *a, const struct ctr_origin *b);

/* By origin, and then as series. */
ctr_series_order ctr_row_compare;

/* By program, and then as series. A snapshot that was merged by program is in this order too. */
ctr_series_order ctr_program_row_compare;

/* The series with the same program, name, labels and kind in such a snapshot, or NULL. */
const struct ctr_series *ctr_snapshot_find(const struct ctr_snapshot *merged,
                                           const struct ctr_series *like);

/* Origins and rows in those orders, and marks by time. */
void ctr_snapshot_sort(struct ctr_snapshot *snapshot);
void ctr_snapshot_sort_origins(struct ctr_snapshot *snapshot);

/* Where each row came from when a snapshot was last sorted. Zero it, and free() the items. */
struct ctr_row_order {
    size_t *items;
    size_t count;
};

/*
 * As ctr_snapshot_sort(), for one of many whose rows mostly come in the same order, as a history's
 * do. It first tries the moves that sorted the last.
 */
void ctr_snapshot_sort_again(struct ctr_snapshot *snapshot, struct ctr_row_order *order);

#endif
