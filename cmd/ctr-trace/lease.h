/* Keeps an arena recording for as long as we run, even while our output is blocked. */
#ifndef CTR_TRACE_LEASE_H
#define CTR_TRACE_LEASE_H

#include "read/arena.h"

struct lease;

/* Switches recording on. from_start says that its writer was asked to do so already. */
int lease_take(struct ctr_arena *arena, int64_t longer_than, bool from_start, struct lease **lease,
               struct ctr_error *error);

/* Switches it off and frees the lease. Returns whether a writer had done so in between. */
bool lease_end(struct lease *lease);

#endif
