/*
 * Says when a snapshot's numbers may be too low, because its programs could not count all they
 * meant to.
 */
#ifndef COMMON_ASK_LOSSES_H
#define COMMON_ASK_LOSSES_H

#include "snapshot/filter.h"

/*
 * Adds a warning for each loss that could touch what the filter, which may be NULL, has left in the
 * sorted snapshot. A program with no series there is passed over, unless some selector found none.
 */
void warn_of_losses(struct ctr_snapshot *snapshot, const struct ctr_filter *filter);

#endif
