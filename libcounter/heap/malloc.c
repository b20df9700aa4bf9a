/*
 * Counts each allocation that succeeds, with the size that was asked for, as valgrind does. So a
 * realloc frees the old block, and is one allocation of the whole new size. strdup, reallocarray,
 * C++'s new and the like are not here, because they call one of these.
 */
#include "heap/caller.h"
#include "heap/held.h"
#include "heap/next.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* Only glibc declares it. */
CTR_INTERPOSED void *pvalloc(size_t size);

/* Returns the block. It is always inlined, so that the frame is that of malloc or its like. */
static inline __attribute__((always_inline)) void *counted(void *block, size_t size)
{
    if (block)
        ctr_heap_count(block, size, __builtin_frame_address(0),
                       (uintptr_t)__builtin_return_address(0));
    return block;
}

CTR_INTERPOSED void *malloc(size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.malloc(size), size);
}

CTR_INTERPOSED void *calloc(size_t count, size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.calloc(count, size), count * size);
}

CTR_INTERPOSED void *realloc(void *block, size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    struct ctr_heap_block old = ctr_heap_release(block);
    void *resized = ctr_next.realloc(block, size);

    /* With a size of 0, NULL means that the block was freed. */
    if (!resized && size)
        ctr_heap_hold_again(block, old);
    return counted(resized, size);
}

CTR_INTERPOSED void free(void *block)
{
    if (!block || !ctr_next_is_ready())
        return;
    ctr_heap_release(block);
    ctr_next.free(block);
}

CTR_INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.aligned_alloc(alignment, size), size);
}

CTR_INTERPOSED void *memalign(size_t alignment, size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.memalign(alignment, size), size);
}

CTR_INTERPOSED int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!ctr_next_is_ready())
        return ENOMEM;
    int error = ctr_next.posix_memalign(block, alignment, size);

    if (!error)
        counted(*block, size);
    return error;
}

CTR_INTERPOSED void *valloc(size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.valloc(size), size);
}

CTR_INTERPOSED void *pvalloc(size_t size)
{
    if (!ctr_next_is_ready())
        return NULL;
    return counted(ctr_next.pvalloc(size), size);
}
