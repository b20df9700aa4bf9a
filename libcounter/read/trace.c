/* A tracer's hold on an arena: a writable mapping of the header, and a place in the ring. */
#include "read/trace.h"

#include "format/lifetime.h"
#include "read/opened.h"
#include "read/record.h"
#include "read/trace_ring.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ctr_tracer {
    struct ctr_arena *arena;
    struct ctr_map header; /* the mapping also keeps the tracer's lock, with no descriptor open */
    struct ctr_ring_cursor cursor;
};

static int lock_and_map(struct ctr_map *header, int fd, struct ctr_error *error)
{
    if (!ctr_layout_lock(fd, CTR_LAYOUT_LOCK_TRACE)) {
        if (errno == EAGAIN || errno == EACCES)
            return ctr_fail(error, EBUSY, "another ctr-trace is recording it");
        return ctr_fail_system(error, errno);
    }
    header->size = sizeof(struct ctr_layout_header);
    header->base = mmap(NULL, header->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return header->base == MAP_FAILED ? ctr_fail_system(error, errno) : 0;
}

/* The file is reopened through our descriptor, since its path may name another file by now. */
static int map_header(struct ctr_tracer *tracer, struct ctr_error *error)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", ctr_arena_fd(tracer->arena));
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return ctr_fail_system(error, errno);
    int result = lock_and_map(&tracer->header, fd, error);

    close(fd);
    return result;
}

static int skip_earlier_events(struct ctr_ring_cursor *cursor, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(cursor->map);
    int result = ctr_ring_update(cursor, error);

    ctr_ring_skip(cursor);
    return ctr_map_leave(outer, result, error);
}

int ctr_tracer_open(struct ctr_arena *arena, const struct ctr_trace_options *options,
                    struct ctr_tracer **tracer, struct ctr_error *error)
{
    struct ctr_tracer *made = malloc(sizeof(*made));

    if (!made)
        return ctr_fail_system(error, ENOMEM);
    *made = (struct ctr_tracer){.arena = arena, .cursor.map = &arena->map};
    int result = options->from_start ? 0 : skip_earlier_events(&made->cursor, error);

    if (!result)
        result = map_header(made, error);
    if (result) {
        free(made);
        return result;
    }
    struct ctr_layout_header *header = (void *)made->header.base;
    struct ctr_map *outer = ctr_map_enter(&made->header);

    __atomic_store_n(&header->trace_longer_than, options->longer_than, __ATOMIC_RELAXED);
    ctr_map_leave(outer, 0, error); /* if the file was cut short, the first read says so */
    *tracer = made;
    return 0;
}

void ctr_tracer_close(struct ctr_tracer *tracer)
{
    munmap(tracer->header.base, tracer->header.size);
    free(tracer);
}

bool ctr_tracer_record_until(struct ctr_tracer *tracer, int64_t until)
{
    struct ctr_layout_header *header = (void *)tracer->header.base;
    struct ctr_map *outer = ctr_map_enter(&tracer->header);
    bool was_off = __atomic_exchange_n(&header->trace_until, until, __ATOMIC_SEQ_CST) == 0;
    struct ctr_error ignored; /* if the file was cut short, the next read says so */

    return ctr_map_leave(outer, 0, &ignored) == 0 && was_off;
}

int ctr_tracer_read(struct ctr_tracer *tracer, int most, ctr_trace_visitor *visit, void *context,
                    struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&tracer->arena->map);
    struct ctr_trace_entry entry;
    int result = ctr_ring_update(&tracer->cursor, error);
    int count = 0;

    for (; !result && count < most && ctr_ring_read(&tracer->cursor, &entry); count++)
        result = visit(context, &entry, error);
    return ctr_map_leave(outer, result ? result : count, error);
}

int ctr_tracer_timer(struct ctr_tracer *tracer, uint32_t link, ctr_series_visitor *visit,
                     void *context, struct ctr_error *error)
{
    struct ctr_arena *arena = tracer->arena;
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    struct ctr_record record;
    int result = ctr_record_read(&arena->map, link, &record, error);

    if (!result)
        result = ctr_catalog_claim(&arena->catalog, record.size, record.size, error);
    if (!result && record.series.kind != CTR_KIND_TIMER)
        result = ctr_damaged(error, "timer", link);
    if (!result)
        result = visit(context, link, &record.series);
    return ctr_map_leave(outer, result, error);
}

uint64_t ctr_tracer_lost(const struct ctr_tracer *tracer)
{
    return ctr_ring_lost(&tracer->cursor);
}
