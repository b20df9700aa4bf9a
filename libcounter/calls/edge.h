/* An edge of the call graph: a function as entered from one place, and the counters for that. */
#ifndef CTR_CALLS_EDGE_H
#define CTR_CALLS_EDGE_H

#include <libcounter.h>

#include "profile/site.h"

struct ctr_edge {
    struct ctr_site site;
    void *entries_offset, *calls_offset; /* copies of those handles' data, to save hook.S a load */
    struct ctr_counter *entries;         /* of the function, from anywhere */
    struct ctr_counter *calls;           /* of the function, by this caller */
};

/*
 * Counts a call whose edge ctr_site_find() does not know, and adds the edge. function is any
 * address in the callee. Safe in a signal handler and inside malloc, and keeps vector registers.
 */
void ctr_edge_count_new(uintptr_t function, uintptr_t return_address);

#endif
