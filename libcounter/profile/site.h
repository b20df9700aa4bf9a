/*
 * The table of sites. A site is a place in the program's code from which a hook has been called.
 * Naming its function takes microseconds, so that is done once, and the table keeps the counters.
 *
 * It is a hash table that only grows, and takes no lock, so a signal handler may use it.
 */
#ifndef CTR_PROFILE_SITE_H
#define CTR_PROFILE_SITE_H

#include "write/atomic.h"

#include <stddef.h>
#include <stdint.h>

#define CTR_SITE_BUCKETS 65536

/* The key. Each library puts it first in a struct of its own, and its counters after it. */
struct ctr_site {
    uintptr_t address;
    uintptr_t caller; /* where the function will return to, or 0 if callers are not told apart */
    struct ctr_site *next;
};

extern __attribute__((visibility("hidden"))) struct ctr_site *ctr_sites[CTR_SITE_BUCKETS];

/* These two are always inlined, because __fentry__ may call nothing. */
static inline __attribute__((always_inline)) struct ctr_site **ctr_site_bucket(uintptr_t address,
                                                                               uintptr_t caller)
{
    /* No call instruction is under 4 bytes, so nearby sites never share a bucket. */
    return &ctr_sites[(address + caller) / 4 % CTR_SITE_BUCKETS];
}

/* Returns the struct that starts with this key, or NULL. */
static inline __attribute__((always_inline)) void *ctr_site_find(uintptr_t address,
                                                                 uintptr_t caller)
{
    /* Pairs with the store in ctr_site_add(). */
    struct ctr_site *site = follow(ctr_site_bucket(address, caller));

    while (site && unlikely(site->address != address || site->caller != caller))
        site = site->next;
    return site;
}

/*
 * Adds a copy of the struct, of this size, that starts with draft. Returns the copy, or NULL if
 * there is no memory. Two threads may add the same site: they have the same counters, so either
 * copy will do.
 */
void *ctr_site_add(const struct ctr_site *draft, size_t size);

#endif
