/* Grows an arena with no descriptor, so that closefrom, chroot and setuid do not stop it. */
#include "write/allocator.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "write/system.h"

#define MAX_GROWTH (1 << 20)
#define MAX_EXTRAS (512 << 10) /* a trace's ring makes an arena large, and needs none */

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

/* The room that extras have not yet taken, once the arena's parts end here. */
static uint32_t room_for_extras(const struct ctr_layout_header *header, uint64_t end)
{
    uint32_t taken = load_relaxed(&header->extras);
    uint64_t allowed = ctr_layout_extras_for(end > taken ? end - taken : 0);

    if (allowed > MAX_EXTRAS)
        allowed = MAX_EXTRAS;
    return allowed > taken ? allowed - taken : 0;
}

/*
 * Backs the file up to end, then the room for extras, and some way further to save system calls. If
 * that fails, it is enough to reach end.
 */
static bool commit(struct ctr_writer *writer, uint64_t end)
{
    const struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t committed = follow(&header->committed);
    uint32_t growth = committed / 16 < MAX_GROWTH ? committed / 16 : MAX_GROWTH;
    uint64_t wanted = end + room_for_extras(header, end);

    return wanted <= committed || commit_up_to(writer, committed, wanted + growth) ||
           commit_up_to(writer, committed, end);
}

/* How far an allocation that is not an extra may go. */
static uint32_t limit_of(const struct ctr_layout_header *header)
{
    uint64_t limit = (uint64_t)header->series_room + load_relaxed(&header->extras);

    return header->series_room && limit < header->size ? limit : header->size;
}

static uint64_t align(uint64_t offset, size_t alignment)
{
    return (offset + alignment - 1) & -(uint64_t)alignment;
}

uint32_t ctr_allocate(struct ctr_writer *writer, size_t size, size_t alignment)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t used = follow(&header->used);
    uint64_t start;

    do {
        start = align(used, alignment);
        if (start + size > limit_of(header) || !commit(writer, start + size) ||
            !ctr_part_at(writer, start, size))
            return 0;
    } while (!compare_and_swap(&header->used, &used, start + size));
    return start;
}

uint32_t ctr_allocate_extra(struct ctr_writer *writer, size_t size, size_t alignment, size_t leave)
{
    struct ctr_layout_header *header = ctr_header_of(writer);
    uint32_t used = follow(&header->used);
    uint64_t start, end;

    do {
        start = align(used, alignment);
        end = start + size;
        if (end + leave > header->size || end + leave > follow(&header->committed) ||
            end + leave - used > room_for_extras(header, used) ||
            !ctr_mapped_part(writer, start, size))
            return 0;
    } while (!compare_and_swap(&header->used, &used, end));
    add_relaxed(&header->extras, end - used);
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
    uint32_t used = follow(&header->used), limit = limit_of(header);
    bool fits = used <= limit && size <= limit - used;
    bool is_backed = commit(writer, fits ? used + size : limit);

    /* A part is reached through the smallest view that holds it, so all of those are needed. */
    for (uint64_t at = ctr_view_size(0); at < follow(&header->committed); at *= 2)
        if (!ctr_part_at(writer, at, 1))
            return false;
    return fits && is_backed;
}
