/*
 * Counts each allocation that succeeds, with the size that was asked for, as valgrind does. So a
 * realloc is one allocation of the whole new size, and free is left alone. strdup, reallocarray,
 * C++'s new and the like are not here, because they call one of these.
 */
#include "heap/caller.h"
#include "heap/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* Only glibc declares it. */
CTR_INTERPOSED void *pvalloc(size_t size);

/* Returns the block. It is always inlined, so that the frame is that of malloc or its like. */
static inline __attribute__((always_inline)) void *counted(void *block, size_t size)
{
    if (block)
        ctr_heap_count(size, __builtin_frame_address(0), (uintptr_t)__builtin_return_address(0));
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
    return counted(ctr_next.realloc(block, size), size);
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

/* The next plug-in may be loaded at this one's addresses, and must not be given its names. */
CTR_INTERPOSED int dlclose(void *handle)
{
    ctr_next_is_ready();
    int result = ctr_next.dlclose(handle);

    ctr_heap_forget_sites();
    return result;
}
