/* Hands out pieces of anonymous mappings. */
#include "calls/memory.h"

#include <stdalign.h>
#include <sys/mman.h>

#define CHUNK_SIZE ((size_t)256 * 1024)

struct chunk {
    size_t used;
    alignas(max_align_t) char bytes[CHUNK_SIZE - sizeof(max_align_t)];
};

static struct chunk *current;

static void *map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void *ctr_calls_allocate(size_t size)
{
    if (size > CHUNK_SIZE / 16)
        return map(size);
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    /* Pairs with the release below. */
    struct chunk *chunk = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    size_t start = chunk ? __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED) : CHUNK_SIZE;

    if (start <= sizeof(chunk->bytes) - size)
        return chunk->bytes + start;
    /* If threads race here, the loser's chunk wastes only address space. */
    chunk = map(sizeof(*chunk));
    if (!chunk)
        return NULL;
    chunk->used = size;
    __atomic_store_n(&current, chunk, __ATOMIC_RELEASE);
    return chunk->bytes;
}
