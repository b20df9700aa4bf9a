/* The table from a function and a call site to their counters. It takes no lock and only grows. */
#ifndef CTR_CALLS_EDGE_H
#define CTR_CALLS_EDGE_H

#include <libcounter.h>

#define CTR_EDGE_BUCKETS 65536

struct ctr_edge {
    uintptr_t function; /* an address in it */
    uintptr_t site;     /* where it returns to */
    struct ctr_counter *entries, *edges;
    struct ctr_edge *next;
};

extern __attribute__((visibility("hidden"))) struct ctr_edge *ctr_edge_table[CTR_EDGE_BUCKETS];

/* These two are always inlined, because __fentry__ may call nothing. */
static inline __attribute__((always_inline)) struct ctr_edge **ctr_edge_bucket(uintptr_t function,
                                                                               uintptr_t site)
{
    return &ctr_edge_table[(function + site) / 4 % CTR_EDGE_BUCKETS];
}

static inline __attribute__((always_inline)) struct ctr_edge *ctr_edge_find(uintptr_t function,
                                                                            uintptr_t site)
{
    /* Pairs with the release that adds an edge. */
    struct ctr_edge *edge = __atomic_load_n(ctr_edge_bucket(function, site), __ATOMIC_ACQUIRE);

    while (edge && __builtin_expect(edge->site != site || edge->function != function, 0))
        edge = edge->next;
    return edge;
}

/* Counts a call that ctr_edge_find() does not know. Safe in a signal handler and inside malloc. */
void ctr_edge_count_new(uintptr_t function, uintptr_t site);

#endif
