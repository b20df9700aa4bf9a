/*
 * Allocates parts of an arena, and finds their addresses. Nothing is ever freed. Processes allocate
 * by compare-and-swap, so one that is killed or stopped here holds up no other. A part is backed by
 * the file system before it is handed out, so touching it cannot raise SIGBUS.
 *
 * All is safe in a signal handler, and may set errno.
 */
#ifndef CTR_WRITE_ALLOCATOR_H
#define CTR_WRITE_ALLOCATOR_H

#include "write/writer.h"

/* The offset of size zeroed bytes that are backed and mapped, or 0. alignment is a power of two. */
uint32_t ctr_allocate(struct ctr_writer *writer, size_t size, size_t alignment);

/*
 * The same for an extra (format/layout.h), with no system call. It fails unless leave bytes would
 * remain for other extras.
 */
uint32_t ctr_allocate_extra(struct ctr_writer *writer, size_t size, size_t alignment, size_t leave);

/* Allocates a copy of a string, cut to CTR_MAX_NAME bytes. */
uint32_t ctr_allocate_string(struct ctr_writer *writer, const char *text);

/* The part that a link leads to; if there is none yet, a new one aligned to a line. Or NULL. */
void *ctr_allocate_once(struct ctr_writer *writer, uint32_t *link, size_t size);

/* Backs and maps the next size bytes, so that allocating them will need no system call. */
bool ctr_reserve(struct ctr_writer *writer, size_t size);

char *ctr_map_view(struct ctr_writer *writer, unsigned view);

/* The smallest view that reaches this far. */
static inline unsigned ctr_view_for(uint32_t end)
{
    return 32 - CTR_FIRST_VIEW_BITS - __builtin_clz((end - 1) | 1U << (CTR_FIRST_VIEW_BITS - 1));
}

/* The address of a part, valid for good; NULL if it cannot be mapped. */
static inline void *ctr_part_at(struct ctr_writer *writer, uint32_t offset, size_t size)
{
    unsigned view = ctr_view_for(offset + size);
    char *start = follow(&writer->views[view]);

    if (unlikely(!start))
        start = ctr_map_view(writer, view);
    return likely(start) ? start + offset : NULL;
}

/* The same with no system call: NULL if this process has not mapped that far. */
static inline void *ctr_mapped_part(struct ctr_writer *writer, uint32_t offset, size_t size)
{
    char *start = follow(&writer->views[ctr_view_for(offset + size)]);

    return start ? start + offset : NULL;
}

/* The program's name as it is now, or NULL if that cannot be mapped. */
static inline const char *ctr_program_of(struct ctr_writer *writer)
{
    return ctr_part_at(writer, follow(&ctr_header_of(writer)->program), CTR_MAX_NAME + 1);
}

#endif
