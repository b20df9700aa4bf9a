/*
 * The writer's hash. Its results are stored in lasting arenas and in their files' names, where
 * every release must find them again: it can never change.
 */
#ifndef CTR_WRITE_HASH_H
#define CTR_WRITE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t ctr_hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static inline uint64_t ctr_hash_text(uint64_t hash, const char *text, size_t length)
{
    uint64_t word;

    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = ctr_hash_mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < length; i++)
        word = word << 8 | (unsigned char)text[i];
    return ctr_hash_mix(ctr_hash_mix(hash, word), 0);
}

#endif
