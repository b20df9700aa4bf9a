/*
 * Memory that does not come from malloc, which may be the very function being counted. Nor can it
 * come from write/private.h: that is hidden inside libcounter, and may use vector registers.
 */
#ifndef CTR_PROFILE_MEMORY_H
#define CTR_PROFILE_MEMORY_H

#include <stddef.h>

/* Returns zeroed memory that is never freed, or NULL if there is none. It takes no lock. */
void *ctr_profile_allocate(size_t size);

#endif
