/* Adds to a family's cache. A table that is replaced stays, since lookups may still be in it. */
#include "write/family_cache.h"

#include "write/private.h"

#define FIRST_TABLE_SIZE 16

/* Returns false if the table is half full. */
static bool insert(struct ctr_cache_table *table, struct ctr_cache_entry *entry)
{
    if (add_relaxed(&table->count, 1) > table->mask / 2)
        return false;
    for (size_t at = entry->hash;; at++)
        if (publish_once(&table->entries[at & table->mask], entry) == entry)
            return true;
}

/* Replaces the table with one twice its size, unless another thread has. False without memory. */
static bool grow(struct ctr_family_cache *cache, struct ctr_cache_table *old)
{
    size_t size = old ? 2 * (old->mask + 1) : FIRST_TABLE_SIZE;
    struct ctr_cache_table *table =
        ctr_private_allocate(sizeof *table + size * sizeof(struct ctr_cache_entry *));

    if (!table)
        return false;
    table->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        struct ctr_cache_entry *entry = follow(&old->entries[i]);

        if (entry)
            insert(table, entry);
    }
    compare_and_swap(&cache->table, &old, table);
    return true;
}

void ctr_family_cache_add(struct ctr_family_cache *cache, const char *const *values,
                          struct ctr_handle *handle)
{
    struct ctr_cache_entry *entry =
        ctr_private_allocate(sizeof *entry + cache->value_count * sizeof *entry->values);
    struct ctr_cache_table *table;

    if (!entry)
        return;
    entry->handle = handle;
    entry->hash = ctr_family_cache_hash(cache, values, cache->value_count, entry->values);
    do
        table = follow(&cache->table);
    while (!(table && insert(table, entry)) && grow(cache, table));
}
