/* Adds parts of one snapshot to another. Series come without their runs. */
#ifndef CTR_SNAPSHOT_COPY_H
#define CTR_SNAPSHOT_COPY_H

#include "snapshot/snapshot.h"

/* Copies warnings and losses. Returns 0 or -ENOMEM. */
int ctr_snapshot_copy_warnings(struct ctr_snapshot *copy, const struct ctr_snapshot *original);

/* Copies origins, marks, and the series that pass the test. Returns 0 or -ENOMEM. */
int ctr_snapshot_copy(struct ctr_snapshot *copy, const struct ctr_snapshot *original,
                      bool (*wanted)(const struct ctr_series *series));

/*
 * Adds every series, but shares their text and distributions, which is several times quicker. The
 * borrower may be filtered, sorted and merged freely, and must not outlive the lender's memory.
 * Returns 0 or -ENOMEM.
 */
int ctr_snapshot_borrow(struct ctr_snapshot *borrower, const struct ctr_snapshot *lender);

#endif
