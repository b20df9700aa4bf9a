/* Memory without malloc, which may be the very function being counted. */
#ifndef CTR_CALLS_MEMORY_H
#define CTR_CALLS_MEMORY_H

#include <stddef.h>

/* Zeroed, never freed, and taken without a lock. NULL if there is none. */
void *ctr_calls_allocate(size_t size);

#endif
