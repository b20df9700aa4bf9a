/* Gives the rows of an increase their timers' slowest spans. */
#ifndef COUNTD_QUERY_SLOWEST_H
#define COUNTD_QUERY_SLOWEST_H

#include "query/draft.h"

/*
 * Adds to a timer's reading, in the draft's scratch pool, the slowest spans that ended in the
 * draft's range and belong in the row of that origin.
 */
void draft_add_slowest(struct program_draft *draft, const struct series *series,
                       const struct ctr_origin *origin, struct ctr_reading *reading);

#endif
