/* Maps a slab of memory at a time, and hands it out in pieces from the front. */
#include "profile/memory.h"
#include "write/atomic.h"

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
    publish(&current_slab, slab);
    return slab->bytes;
}

void *ctr_profile_allocate(size_t size)
{
    if (size > LARGEST_PIECE)
        return map_pages(size);
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    /* Pairs with the store in take_from_new_slab(). */
    struct ctr_slab *slab = follow(&current_slab);

    if (slab) {
        size_t start = add_relaxed(&slab->used, size);

        if (start <= sizeof(slab->bytes) - size)
            return slab->bytes + start;
    }
    return take_from_new_slab(size);
}
