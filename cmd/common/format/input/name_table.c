/* Open addressing. The size is a power of two, and at most three quarters of it are in use. */
#include "common/format/input/name_table.h"

#include "common/base/memory.h"
#include "snapshot/labels.h"
#include "write/hash.h"

#include <stdbool.h>

#define FIRST_SIZE 2

struct table_place {
    uint64_t hash;
    struct table_key *item; /* or NULL */
};

static uint64_t hash_key(struct table_key key)
{
    uint64_t hash = ctr_hash_text(0, key.name, strlen(key.name));

    for (const char *const *label = key.labels; label && *label; label++)
        hash = ctr_hash_text(hash, *label, strlen(*label));
    return hash;
}

static bool has_key(const struct table_key *item, struct table_key key)
{
    return !strcmp(item->name, key.name) &&
           (!key.labels || !ctr_labels_compare(item->labels, key.labels));
}

/* The item's place, or the empty one where it belongs. */
static struct table_place *find_place(const struct name_table *table, uint64_t hash,
                                      struct table_key key)
{
    for (size_t i = hash;; i++) {
        struct table_place *place = &table->places[i & (table->size - 1)];

        if (!place->item || (place->hash == hash && has_key(place->item, key)))
            return place;
    }
}

static void *zeros(struct ctr_pool *pool, size_t size)
{
    return memset(must(ctr_pool_alloc(pool, size)), 0, size);
}

static void grow(struct name_table *table, struct ctr_pool *pool)
{
    struct table_place *old = table->places;
    size_t old_size = table->size;

    table->size = old_size ? 2 * old_size : FIRST_SIZE;
    table->places = zeros(pool, table->size * sizeof(*old));
    for (size_t i = 0; i < old_size; i++) {
        size_t to = old[i].hash;

        if (!old[i].item)
            continue;
        while (table->places[to & (table->size - 1)].item)
            to++;
        table->places[to & (table->size - 1)] = old[i];
    }
}

void *name_table_find(struct name_table *table, struct table_key key)
{
    if (table->last && has_key(table->last, key))
        return table->last;
    return table->size ? find_place(table, hash_key(key), key)->item : NULL;
}

void *name_table_get(struct name_table *table, struct table_key key, size_t size,
                     struct ctr_pool *pool)
{
    if (table->last && has_key(table->last, key))
        return table->last;
    if (4 * (table->count + 1) > 3 * table->size)
        grow(table, pool);
    uint64_t hash = hash_key(key);
    struct table_place *place = find_place(table, hash, key);

    if (!place->item) {
        struct table_key copy = {must((void *)ctr_pool_text(pool, key.name)),
                                 must((void *)ctr_labels_copy(pool, key.labels))};

        /* Copying mends what is not UTF-8, and the item must be found by what it holds. */
        if (!has_key(&copy, key))
            return name_table_get(table, copy, size, pool);
        place->hash = hash;
        place->item = zeros(pool, size);
        *place->item = copy;
        table->count++;
    }
    table->last = place->item;
    return place->item;
}
