/* Adds up a snapshot's series, and takes one snapshot from another. */
#ifndef CTR_SNAPSHOT_MERGE_H
#define CTR_SNAPSHOT_MERGE_H

#include "snapshot/selector.h"
#include "snapshot/sort.h"

/* Adds more to total. The result's memory comes from the pool. Returns 0 or -ENOMEM. */
int ctr_reading_add(struct ctr_pool *pool, struct ctr_reading *total,
                    const struct ctr_reading *more);

/*
 * Turns a later reading of a counter, a histogram or a timer into its increase since an earlier
 * one. The result's memory comes from the pool. Returns 0 or -ENOMEM.
 */
int ctr_reading_subtract(struct ctr_pool *pool, struct ctr_reading *after,
                         const struct ctr_reading *before);

/*
 * Adds a series to a total, which starts zeroed. Fails with -ENOTUNIQ for a second name, unless
 * several are allowed, and with -EINVAL for what cannot be added.
 */
int ctr_total_add(struct ctr_pool *pool, struct ctr_series *total, const struct ctr_series *series,
                  bool several, struct ctr_error *error);

enum ctr_merge { CTR_BY_PROGRAM, CTR_BY_PROGRAM_AND_USER };

/*
 * Leaves one origin for each group, and in it one series for each name, labels and kind, sorted.
 * Runs are added run by run, and dropped where their numbers differ. Returns 0 or -ENOMEM.
 */
int ctr_snapshot_merge(struct ctr_snapshot *snapshot, enum ctr_merge by);

/*
 * Turns each series of after, but for gauges, into its increase since before. One that before
 * lacks, in the same arena, rose from zero. Both must be sorted. Returns 0 or -ENOMEM.
 */
int ctr_snapshot_subtract(struct ctr_snapshot *after, struct ctr_snapshot *before);

#endif
