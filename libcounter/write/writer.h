/*
 * An arena as a process that writes to it sees it. A process has one of its own, which its forked
 * children share, and may have its program's lasting arena open too (write/lasting.h).
 */
#ifndef CTR_WRITE_WRITER_H
#define CTR_WRITE_WRITER_H

#include "format/layout.h"
#include "write/atomic.h"
#include "write/file.h"
#include "write/settings.h"

#define CTR_FIRST_VIEW_BITS 16
#define CTR_VIEWS (33 - CTR_FIRST_VIEW_BITS)

struct ctr_writer {
    struct ctr_settings settings;
    struct ctr_file file;
    /*
     * A view maps the file from its start, twice as far as the one before. None is ever unmapped,
     * so the address of a part stays valid while the arena grows.
     */
    char *views[CTR_VIEWS];
};

/* The process's own. NULL until ctr_start() has succeeded, and then fixed. */
extern __attribute__((visibility("hidden"))) struct ctr_writer *ctr_own_writer;

/* Makes the arena unless that has been tried. Returns ctr_own_writer. May set errno. */
struct ctr_writer *ctr_start(void);

/* Calibrates the clock and the cost of a span, once. writer may be NULL. May set errno. */
void ctr_timer_prepare(struct ctr_writer *writer);

static inline struct ctr_layout_header *ctr_header_of(const struct ctr_writer *writer)
{
    return (struct ctr_layout_header *)writer->views[0];
}

/* Only for once ctr_start() has succeeded, as it has for any handle that is bound. */
static inline struct ctr_layout_header *ctr_own_header(void)
{
    return ctr_header_of(follow(&ctr_own_writer));
}

static inline size_t ctr_view_size(unsigned view)
{
    return (size_t)1 << (CTR_FIRST_VIEW_BITS + view);
}

#endif
