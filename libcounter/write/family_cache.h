/*
 * Finds the handle for a family's label values: a hash table that is private to the process. A
 * lookup takes no lock and writes nothing, so threads do not slow each other. Entries are added by
 * compare-and-swap and never removed. It is only a cache of the arena's trie: an entry that is
 * missed or lost in a race is added again.
 */
#ifndef CTR_WRITE_FAMILY_CACHE_H
#define CTR_WRITE_FAMILY_CACHE_H

#include <libcounter.h>

#include "format/name.h"
#include "write/atomic.h"
#include "write/hash.h"

/* A label value. Most are short, and comparing their head is then all that it takes. */
struct ctr_cached_text {
    uint64_t head;    /* the first eight bytes, or as many as there are */
    const char *rest; /* what follows them; NULL if there are fewer than eight */
};

struct ctr_cache_entry {
    uint64_t hash;
    struct ctr_handle *handle;
    struct ctr_cached_text values[];
};

/* Open addressing, and never more than half full. */
struct ctr_cache_table {
    size_t mask;
    size_t count;
    struct ctr_cache_entry *entries[];
};

struct ctr_family_cache {
    struct ctr_cache_table *table; /* NULL while it is empty; replaced by a larger one to grow */
    uint64_t seed;                 /* random, since label values may come from the network */
    unsigned value_count;
};

/* The values must last for good. For lack of memory this does nothing. May set errno. */
void ctr_family_cache_add(struct ctr_family_cache *cache, const char *const *values,
                          struct ctr_handle *handle);

static inline __attribute__((always_inline)) struct ctr_cached_text
ctr_cached_text_of(const char *text)
{
    uint64_t head = 0;

    if (unlikely(!text))
        text = "";
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof head; i++) {
        if (!text[i])
            return (struct ctr_cached_text){head, NULL};
        head |= (uint64_t)(unsigned char)text[i] << 8 * i;
    }
    return (struct ctr_cached_text){head, text + sizeof head};
}

/* Fills in texts, and returns their hash. */
static inline __attribute__((always_inline)) uint64_t
ctr_family_cache_hash(const struct ctr_family_cache *cache, const char *const *values,
                      unsigned count, struct ctr_cached_text *texts)
{
    uint64_t hash = cache->seed;

#pragma GCC unroll 2
    for (unsigned i = 0; i < count; i++) {
        struct ctr_cached_text text = ctr_cached_text_of(values[i]);

        texts[i] = text;
        hash = ctr_hash_mix(hash, text.head);
        if (text.rest)
            hash = ctr_hash_text(hash, text.rest, strlen(text.rest));
    }
    /* The table takes the low bits, which one round leaves poorly mixed. */
    return ctr_hash_mix(hash, 0);
}

static inline __attribute__((always_inline)) bool
ctr_cached_texts_equal(const struct ctr_cached_text *a, const struct ctr_cached_text *b,
                       unsigned count)
{
#pragma GCC unroll 2
    for (unsigned i = 0; i < count; i++)
        if (a[i].head != b[i].head || (a[i].rest && strcmp(a[i].rest, b[i].rest) != 0))
            return false;
    return true;
}

/* Returns NULL if the values are not there. count is the cache's, and best a constant. */
static inline __attribute__((always_inline)) struct ctr_handle *
ctr_family_cache_find(const struct ctr_family_cache *cache, const char *const *values,
                      unsigned count)
{
    const struct ctr_cache_table *table = follow(&cache->table);
    struct ctr_cached_text texts[CTR_MAX_LABELS];

    if (unlikely(!table))
        return NULL;

    uint64_t hash = ctr_family_cache_hash(cache, values, count, texts);

    for (size_t at = hash;; at++) {
        const struct ctr_cache_entry *entry = follow(&table->entries[at & table->mask]);

        if (unlikely(!entry))
            return NULL;
        if (entry->hash == hash && ctr_cached_texts_equal(texts, entry->values, count))
            return entry->handle;
    }
}

#endif
