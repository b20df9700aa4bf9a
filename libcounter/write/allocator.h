/* Room in this process's arena. All is safe in a signal handler, and may set errno. */
#ifndef CTR_WRITE_ALLOCATOR_H
#define CTR_WRITE_ALLOCATOR_H

#include "format/layout.h"
#include "write/atomic.h"
#include "write/file.h"
#include "write/settings.h"

#define CTR_FIRST_VIEW_BITS 16
#define CTR_VIEWS (33 - CTR_FIRST_VIEW_BITS)

/* What a process knows of its arena. */
struct ctr_writer {
    struct ctr_settings settings;
    struct ctr_file file;
    /* Each maps the file from its start, twice as far as the one before. None is ever unmapped. */
    char *views[CTR_VIEWS];
};

/* NULL until ctr_start() has succeeded. The functions below that take no room need it. */
extern __attribute__((visibility("hidden"))) struct ctr_writer *ctr_own_writer;

static inline struct ctr_layout_header *ctr_own_header(void)
{
    struct ctr_writer *writer = follow(&ctr_own_writer);

    return writer ? (struct ctr_layout_header *)writer->views[0] : NULL;
}

static inline size_t ctr_view_size(unsigned view)
{
    return (size_t)1 << (CTR_FIRST_VIEW_BITS + view);
}

/* The offset of size zeroed bytes that are backed and mapped, or 0. alignment is a power of two. */
uint32_t ctr_allocate(size_t size, size_t alignment);

char *ctr_map_view(unsigned view);

/* The address of a part, valid for good; NULL if it cannot be mapped. */
static inline void *ctr_part_at(uint32_t offset, size_t size)
{
    uint32_t last = offset + size - 1;
    unsigned view =
        32 - CTR_FIRST_VIEW_BITS - __builtin_clz(last | 1U << (CTR_FIRST_VIEW_BITS - 1));
    char *start = follow(&ctr_own_writer->views[view]);

    if (unlikely(!start) && !(start = ctr_map_view(view)))
        return NULL;
    return start + offset;
}

/* Takes room for a string, cut to CTR_MAX_NAME bytes, and copies it there. */
uint32_t ctr_allocate_string(const char *text);

/*
 * Whoever follows or stores links does so between enter and leave, which nest. They wait only
 * while another thread is inside ctr_detach(), between close and open.
 */
void ctr_pin_arena(void);
void ctr_unpin_arena(void);
void ctr_forbid_pins(void);
void ctr_allow_pins(void);

#endif
