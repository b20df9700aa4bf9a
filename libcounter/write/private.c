/* Hands out private memory from chunks, by compare-and-swap. */
#include "write/private.h"

#include "write/atomic.h"
#include "write/system.h"

#define ALIGNMENT 16
#define CHUNK_SIZE (256 << 10)

struct private_chunk {
    size_t used;
    size_t size;
    char *bytes;
};

/* Enough for a program with only static counters, which so maps and touches no further page. */
static _Alignas(ALIGNMENT) char first_bytes[768];
static struct private_chunk first = {.size = sizeof first_bytes, .bytes = first_bytes};
static struct private_chunk *current = &first;

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
}

/* Makes a new chunk the current one. Returns its first size bytes, or NULL. */
static void *allocate_in_new_chunk(size_t size, size_t spare)
{
    size_t total = size + spare + CHUNK_SIZE, head = aligned(sizeof(struct private_chunk));
    struct private_chunk *chunk = ctr_system_map_private(total);

    if (!chunk)
        return NULL;
    *chunk = (struct private_chunk){.used = head + size, .size = total, .bytes = (char *)chunk};
    publish(&current, chunk);
    return chunk->bytes + head;
}

bool ctr_private_reserve(uint64_t size)
{
    return size < SIZE_MAX / 2 && allocate_in_new_chunk(0, size);
}

void *ctr_private_allocate(size_t size)
{
    struct private_chunk *chunk = follow(&current);
    size_t used = load_relaxed(&chunk->used);

    size = aligned(size);
    while (size <= chunk->size - used)
        if (compare_and_swap(&chunk->used, &used, used + size))
            return chunk->bytes + used;
    return allocate_in_new_chunk(size, 0);
}
