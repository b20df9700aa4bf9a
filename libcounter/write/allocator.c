/* Grows an arena with no descriptor, so that closefrom, chroot and setuid do not stop it. */
#include "write/allocator.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "write/system.h"

#define MIN_GROWTH (4 << 10)
#define MAX_GROWTH (1 << 20)

struct ctr_writer *ctr_own_writer;

/* For valgrind, which refuses to duplicate a mapping. */
static char *map_by_path(const struct ctr_writer *writer, size_t size)
{
    CTR_DEFER_CANCELLATION;
    int fd = ctr_file_reopen(&writer->file);

    if (fd < 0)
        return NULL;

    char *start = ctr_system_map(NULL, size, fd);

    close(fd);
    return start;
}

char *ctr_map_view(struct ctr_writer *writer, unsigned view)
{
    if (CTR_FIRST_VIEW_BITS + view >= sizeof(size_t) * CHAR_BIT || ctr_is_settled())
        return NULL;
    /* After mlockall the duplicate would be locked as its source is, and so filled in whole. */
    munlock(writer->views[0], 1);

    size_t size = ctr_view_size(view);
    char *start = mremap(writer->views[0], 0, size, MREMAP_MAYMOVE);

    if (start == MAP_FAILED)
        start = map_by_path(writer, size);
    if (!start)
        return NULL;

    char *winner = publish_once(&writer->views[view], start);

    if (winner != start)
        munmap(start, size);
    return winner;
}

static bool commit_up_to(struct ctr_writer *writer, uint32_t committed, uint64_t end)
{
    struct ctr_layout_header *header = ctr_header_of(writer);

    end = ctr_system_round_to_pages(end < header->size ? end : header->size);
    if (end <= committed)
        return true;

    void *start = ctr_part_at(writer, committed, end - committed);

    if (!start || !ctr_system_populate(start, end - committed))
        return false;
    while (committed < end && !compare_and_swap(&header->committed, &committed, end))
        continue;
    return true;
}

/* Backs the file some way past end, to save system calls; or, if that fails, just up to end. */
static bool commit(struct ctr_writer *writer, uint64_t end)
{
    uint32_t committed = follow(&ctr_header_of(writer)->committed);
    uint32_t growth = committed / 16 < MAX_GROWTH ? committed / 16 : MAX_GROWTH;

    return end <= committed || commit_up_to(writer, committed, end + MIN_GROWTH + growth) ||
           commit_up_to(writer, committed, end);
}

uint32_t ctr_allocate(struct ctr_writer *writer, size_t size, size_t alignment)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t used = follow(&header->used);
    uint64_t start;

    do {
        start = (used + alignment - 1) & -(uint64_t)alignment;
        if (start + size > header->size || !commit(writer, start + size) ||
            !ctr_part_at(writer, start, size))
            return 0;
    } while (!compare_and_swap(&header->used, &used, start + size));
    return start;
}

uint32_t ctr_allocate_string(struct ctr_writer *writer, const char *text)
{
    size_t length = strnlen(text, CTR_MAX_NAME);
    uint32_t offset = ctr_allocate(writer, length + 1, 1);

    if (offset)
        memcpy(ctr_part_at(writer, offset, length + 1), text, length);
    return offset;
}

void *ctr_allocate_once(struct ctr_writer *writer, uint32_t *link, size_t size)
{
    uint32_t offset = follow(link);

    if (!offset)
        offset = publish_once(link, ctr_allocate(writer, size, CTR_LAYOUT_LINE));
    return offset ? ctr_part_at(writer, offset, size) : NULL;
}

bool ctr_reserve(struct ctr_writer *writer, size_t size)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t used = follow(&header->used);
    bool fits = size <= header->size - used;
    bool is_backed = commit(writer, fits ? used + size : header->size);

    /* A part is reached through the smallest view that holds it, so all of those are needed. */
    for (uint64_t at = ctr_view_size(0); at < follow(&header->committed); at *= 2)
        if (!ctr_part_at(writer, at, 1))
            return false;
    return fits && is_backed;
}
