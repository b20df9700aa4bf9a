/*
 * A family's overflow series, whose label values are all "_other". It is there from the family's
 * start, and counts the combinations of labels that came after the family was full.
 */
#ifndef COMMON_REQUEST_OVERFLOW_H
#define COMMON_REQUEST_OVERFLOW_H

#include "common/request/request.h"

/* Has the filter let in the overflow series of each selector that tests labels, for the warning. */
void need_overflows(struct ctr_filter *filter);

/* Warns of each that has counted. It leaves a name's sum exact, but not the sum for a label. */
void warn_of_overflows(struct ctr_snapshot *snapshot, const struct request *request);

/*
 * Drops those that are 0 from a sorted snapshot, unless they are all that there is of their name.
 */
void drop_unused_overflows(struct ctr_snapshot *snapshot);

#endif
