/* Memory of this process alone, from neither malloc nor a lock. It is never given back. */
#ifndef CTR_WRITE_PRIVATE_H
#define CTR_WRITE_PRIVATE_H

#include <stddef.h>

/* Zeroed and aligned for any type, or NULL. */
void *ctr_private_allocate(size_t size);

#endif
