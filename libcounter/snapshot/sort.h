/* The order of a snapshot. */
#ifndef CTR_SNAPSHOT_SORT_H
#define CTR_SNAPSHOT_SORT_H

#include "snapshot/snapshot.h"

/* By name, then labels, then kind. */
int ctr_series_compare(const struct ctr_series *a, const struct ctr_series *b);

/* By program, pid, arena, then user. */
int ctr_origin_compare(const struct ctr_origin *a, const struct ctr_origin *b);

/* By origin, and then as series. */
int ctr_row_compare(const struct ctr_series *a, const struct ctr_series *b);

/* Origins and rows in those orders, and marks by time. */
void ctr_snapshot_sort(struct ctr_snapshot *snapshot);
void ctr_snapshot_sort_origins(struct ctr_snapshot *snapshot);

#endif
