/* Switches an arena's recording: the only writes that a reader makes to an arena. */
#include "format/lifetime.h"
#include "read/map.h"
#include "read/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ctr_trace_switch {
    struct ctr_map map; /* of the header alone, and writable. It holds the tracer's lock. */
};

static int lock_and_map(struct ctr_map *map, int fd, struct ctr_error *error)
{
    if (!ctr_layout_lock(fd, CTR_LAYOUT_LOCK_TRACE)) {
        if (errno == EAGAIN || errno == EACCES)
            return ctr_fail(error, EBUSY, "another ctr-trace is recording it");
        return ctr_fail_system(error, errno);
    }
    map->size = sizeof(struct ctr_layout_header);
    map->base = mmap(NULL, map->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (map->base == MAP_FAILED)
        return ctr_fail_system(error, errno);
    return 0;
}

/* Opens the file again through the arena's descriptor, since its path may name another by now. */
static int map_for_writing(struct ctr_arena *arena, struct ctr_map *map, struct ctr_error *error)
{
    char path[sizeof "/proc/self/fd/-2147483648"];

    snprintf(path, sizeof path, "/proc/self/fd/%d", ctr_arena_fd(arena));
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return ctr_fail_system(error, errno);
    int result = lock_and_map(map, fd, error);

    close(fd);
    return result;
}

int ctr_trace_switch_open(struct ctr_arena *arena, struct ctr_trace_switch **control,
                          struct ctr_error *error)
{
    struct ctr_trace_switch *made = calloc(1, sizeof *made);

    *control = NULL;
    if (!made)
        return ctr_fail_system(error, ENOMEM);
    int result = map_for_writing(arena, &made->map, error);

    if (result)
        free(made);
    else
        *control = made;
    return result;
}

void ctr_trace_switch_close(struct ctr_trace_switch *control)
{
    if (!control)
        return;
    munmap(control->map.base, control->map.size);
    free(control);
}

/* A truncated file is not reported here, because reading the ring fails too and reports it. */
static int64_t exchange(struct ctr_trace_switch *control, size_t field, int64_t value)
{
    struct ctr_map *outer = ctr_map_enter(&control->map);
    int64_t *word = (int64_t *)(control->map.base + field);
    int64_t old = __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);
    struct ctr_error ignored;

    return ctr_map_leave(outer, 0, &ignored) ? -1 : old;
}

void ctr_trace_set_threshold(struct ctr_trace_switch *control, int64_t longer_than)
{
    exchange(control, offsetof(struct ctr_layout_header, trace_longer_than), longer_than);
}

bool ctr_trace_record_until(struct ctr_trace_switch *control, int64_t until)
{
    return exchange(control, offsetof(struct ctr_layout_header, trace_until), until) == 0;
}
