/*
 * A hash table of items that are found by a name and labels. A zeroed one is empty, and all of its
 * memory is a pool's.
 */
#ifndef COMMON_FORMAT_INPUT_NAME_TABLE_H
#define COMMON_FORMAT_INPUT_NAME_TABLE_H

#include "snapshot/pool.h"

/* The first member of each item. */
struct table_key {
    const char *name;
    const char *const *labels; /* key, value, ..., NULL, sorted by key; or NULL */
};

struct name_table {
    struct table_place *places;
    size_t size, count;
    struct table_key *last; /* the item that was found last, which is tried first */
};

/* The item, or NULL. */
void *name_table_find(struct name_table *table, struct table_key key);

/* The same, but a missing one is made: so many bytes of zeros that start with a copy of the key. */
void *name_table_get(struct name_table *table, struct table_key key, size_t size,
                     struct ctr_pool *pool);

#endif
