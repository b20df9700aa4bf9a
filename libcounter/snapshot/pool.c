/* A bump allocator over chunks that double. */
#include "snapshot/pool.h"

#include "format/name.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CHUNK 2048
#define LARGEST_CHUNK (1 << 20)

struct ctr_pool_chunk {
    struct ctr_pool_chunk *next;
    alignas(max_align_t) char bytes[];
};

static bool add_chunk(struct ctr_pool *pool, size_t size)
{
    if (pool->chunk_size < LARGEST_CHUNK)
        pool->chunk_size = pool->chunk_size ? pool->chunk_size * 2 : FIRST_CHUNK;
    size_t room = size > pool->chunk_size ? size : pool->chunk_size;
    struct ctr_pool_chunk *chunk = room < SIZE_MAX / 2 ? malloc(sizeof(*chunk) + room) : NULL;

    if (!chunk)
        return false;
    chunk->next = pool->chunks;
    pool->chunks = chunk;
    pool->next = chunk->bytes;
    pool->room = room;
    return true;
}

/* Text comes off the end of the room and aligned pieces off its start, so that neither pads. */
static char *take_unaligned(struct ctr_pool *pool, size_t size)
{
    if (size > pool->room && !add_chunk(pool, size))
        return NULL;
    pool->room -= size;
    return pool->next + pool->room;
}

void *ctr_pool_alloc(struct ctr_pool *pool, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = size ? (size + alignof(max_align_t) - 1) & -alignof(max_align_t) : alignof(max_align_t);
    if (size > pool->room && !add_chunk(pool, size))
        return NULL;
    pool->next += size;
    pool->room -= size;
    return pool->next - size;
}

void *ctr_pool_copy(struct ctr_pool *pool, const void *bytes, size_t size)
{
    void *copy = ctr_pool_alloc(pool, size);

    return copy && size ? memcpy(copy, bytes, size) : copy;
}

static size_t count_invalid(const char *text)
{
    size_t invalid = 0;

    while (*text) {
        size_t length = (unsigned char)*text < 0x80 ? 1 : ctr_utf8_length(text);

        invalid += !length;
        text += length ? length : 1;
    }
    return invalid;
}

static void copy_repaired(char *to, const char *text)
{
    while (*text) {
        size_t length = ctr_utf8_length(text);

        if (length)
            to = mempcpy(to, text, length);
        else
            to += sprintf(to, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    *to = '\0';
}

const char *ctr_pool_text(struct ctr_pool *pool, const char *text)
{
    if (!text || !*text)
        return "";
    size_t size = strlen(text) + 1, invalid = count_invalid(text);
    char *copy = take_unaligned(pool, size + 3 * invalid);

    if (copy && invalid)
        copy_repaired(copy, text);
    else if (copy)
        memcpy(copy, text, size);
    return copy;
}

void ctr_pool_adopt(struct ctr_pool *pool, struct ctr_pool *other)
{
    struct ctr_pool_chunk **end = &other->chunks;

    while (*end)
        end = &(*end)->next;
    *end = pool->chunks;
    pool->chunks = other->chunks;
    *other = (struct ctr_pool){0};
}

void ctr_pool_release(struct ctr_pool *pool)
{
    for (struct ctr_pool_chunk *chunk = pool->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *pool = (struct ctr_pool){0};
}

void *ctr_grow(void *array, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return array;
    size_t wanted = count ? count * 2 : 8;
    void *grown = reallocarray(array, wanted, size);

    if (grown)
        *capacity = wanted;
    return grown;
}
