/* Maps a slab of memory at a time, and hands it out in pieces from the front. */
#include "profile/memory.h"

#include <stdalign.h>
#include <sys/mman.h>

#define SLAB_SIZE ((size_t)256 * 1024)

/* A larger request gets a mapping of its own, so that little of a slab goes to waste. */
#define LARGEST_PIECE (SLAB_SIZE / 16)

struct ctr_slab {
    size_t used; /* once the slab is full, this goes on rising past its size */
    alignas(max_align_t) char bytes[SLAB_SIZE - sizeof(max_align_t)];
};

static struct ctr_slab *current_slab;

static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

/* Threads that get here together each make a slab. Only address space is lost by that. */
static void *take_from_new_slab(size_t size)
{
    struct ctr_slab *slab = map_pages(sizeof(*slab));

    if (!slab)
        return NULL;
    slab->used = size;
    __atomic_store_n(&current_slab, slab, __ATOMIC_RELEASE);
    return slab->bytes;
}

void *ctr_profile_allocate(size_t size)
{
    if (size > LARGEST_PIECE)
        return map_pages(size);
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    /* Pairs with the release in take_from_new_slab(). */
    struct ctr_slab *slab = __atomic_load_n(&current_slab, __ATOMIC_ACQUIRE);

    if (slab) {
        size_t start = __atomic_fetch_add(&slab->used, size, __ATOMIC_RELAXED);

        if (start <= sizeof(slab->bytes) - size)
            return slab->bytes + start;
    }
    return take_from_new_slab(size);
}
