/* Keeps free space as a list of gaps, by offset. */
#include "common/history/store/free_space.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

uint64_t space_taken_by(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

struct extents free_space_around(struct extents *taken, uint64_t start)
{
    struct extents gaps = {0};
    uint64_t next = start;

    if (taken->count)
        qsort(taken->items, taken->count, sizeof(*taken->items), compare_extents);
    each_item(extent, *taken) {
        uint64_t begin = extent.offset / ALIGNMENT * ALIGNMENT;
        uint64_t end = space_taken_by(extent.offset + extent.size);

        if (begin > next)
            APPEND(&gaps, (struct extent){next, begin - next});
        if (end > next)
            next = end;
    }
    APPEND(&gaps, (struct extent){next, UINT64_MAX / 2});
    return gaps;
}

struct extent free_space_take(struct extents *gaps, uint64_t least, uint64_t size)
{
    struct extent *gap = gaps->items;

    while (gap->size < least)
        gap++;
    struct extent taken = {gap->offset, size < gap->size ? size : gap->size};

    gap->offset += space_taken_by(taken.size);
    gap->size -= space_taken_by(taken.size);
    return taken;
}
