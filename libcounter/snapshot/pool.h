/* Memory that is handed out in small pieces and freed at once. A zeroed pool is empty. */
#ifndef CTR_SNAPSHOT_POOL_H
#define CTR_SNAPSHOT_POOL_H

#include <stddef.h>

struct ctr_pool {
    struct ctr_pool_chunk *chunks;
    char *next;
    size_t room;
    size_t chunk_size;
};

/* Each of these returns NULL when memory runs out. */
void *ctr_pool_alloc(struct ctr_pool *pool, size_t size);
void *ctr_pool_copy(struct ctr_pool *pool, const void *bytes, size_t size);

/*
 * Copies text as valid UTF-8: a byte that is not becomes the four characters \xNN. NULL is "".
 * The text must not change meanwhile, so copy it out of shared memory first.
 */
const char *ctr_pool_text(struct ctr_pool *pool, const char *text);

/* Takes over all that another pool has handed out, and leaves that one empty. */
void ctr_pool_adopt(struct ctr_pool *pool, struct ctr_pool *other);

void ctr_pool_release(struct ctr_pool *pool);

/* Makes room for one more element in a malloc'd array of count. Returns the array, or NULL. */
void *ctr_grow(void *array, size_t count, size_t *capacity, size_t size);

#endif
