/* Memory of this process alone, from neither malloc nor a lock. It is never given back. */
#ifndef CTR_WRITE_PRIVATE_H
#define CTR_WRITE_PRIVATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed and aligned for any type, or NULL. */
void *ctr_private_allocate(size_t size);

/* Maps at least size bytes now, for later allocations. */
bool ctr_private_reserve(uint64_t size);

#endif
