/* Opens an arena, and says whose it is and what state it is in. */
#include "format/lifetime.h"
#include "read/opened.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int ctr_arena_adopt(int fd, const char *path, struct ctr_arena **arena, struct ctr_error *error)
{
    size_t size = strlen(path) + 1;
    struct ctr_arena *made = malloc(sizeof *made + size);

    *arena = NULL;
    if (!made) {
        close(fd);
        return ctr_fail_system(error, ENOMEM);
    }
    made->catalog = (struct ctr_catalog){.map = &made->map};
    memcpy(made->path, path, size);
    int result = ctr_map_open(&made->map, fd, error);

    if (result)
        ctr_arena_close(made);
    else
        *arena = made;
    return result;
}

int ctr_open_shared(const char *path, struct ctr_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

    if (fd >= 0)
        return fd;
    if (errno == ELOOP)
        return ctr_fail(error, ELOOP, "not an arena: a symbolic link");
    if (errno == ENXIO)
        return ctr_fail(error, EBADMSG, "not an arena: not a regular file");
    return ctr_fail_system(error, errno);
}

int ctr_arena_open(const char *path, struct ctr_arena **arena, struct ctr_error *error)
{
    int fd = ctr_open_shared(path, error);

    *arena = NULL;
    return fd < 0 ? fd : ctr_arena_adopt(fd, path, arena, error);
}

void ctr_arena_close(struct ctr_arena *arena)
{
    if (!arena)
        return;
    ctr_catalog_release(&arena->catalog);
    ctr_map_close(&arena->map);
    free(arena);
}

bool ctr_arena_is_lasting(const struct ctr_arena *arena)
{
    return arena->map.fixed.flags & CTR_LAYOUT_LASTING;
}

/* 1 or 0, or -1 with errno. */
static int is_live(const struct ctr_arena *arena)
{
    struct stat status;

    if (!ctr_arena_is_lasting(arena))
        return ctr_layout_is_locked(arena->map.fd, CTR_LAYOUT_LOCK_LIVE);
    if (fstat(arena->map.fd, &status))
        return -1;
    if (!status.st_nlink)
        return ctr_lasting_is_in_use(arena->map.fd);
    return ctr_lasting_is_live(&arena->map.fixed, &status);
}

/* 1 or 0, or a negative errno. */
static int has_exited_flag(struct ctr_arena *arena, struct ctr_error *error)
{
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    bool exited = ctr_load32(&ctr_map_header(&arena->map)->flags) & CTR_LAYOUT_EXITED;

    return ctr_map_leave(outer, exited, error);
}

bool ctr_arena_was_removed(struct ctr_arena *arena)
{
    struct ctr_error ignored;

    return ctr_arena_is_lasting(arena) && has_exited_flag(arena, &ignored) == 1;
}

int ctr_arena_state(struct ctr_arena *arena, struct ctr_error *error)
{
    int live = ctr_arena_was_removed(arena) ? 0 : is_live(arena);

    if (live < 0)
        return ctr_fail_system(error, errno);
    /* Only a copy has holes. One that poses as live would have countd add them up for ever. */
    if (live && arena->map.copied)
        return ctr_fail(error, EBADMSG, "damaged arena: it is live, yet has holes");
    if (live)
        return CTR_STATE_LIVE;
    if (ctr_arena_is_lasting(arena))
        return CTR_STATE_EXITED;
    int exited = has_exited_flag(arena, error);

    if (exited < 0)
        return exited;
    return exited ? CTR_STATE_EXITED : CTR_STATE_DEAD;
}

const struct stat *ctr_arena_stat(const struct ctr_arena *arena)
{
    return &arena->map.status;
}

int ctr_arena_fd(const struct ctr_arena *arena)
{
    return arena->map.fd;
}

const char *ctr_arena_path(const struct ctr_arena *arena)
{
    return arena->path;
}

uint64_t ctr_arena_id(const struct ctr_arena *arena)
{
    return arena->map.fixed.id;
}

static int read_program(struct ctr_arena *arena, struct ctr_error *error)
{
    uint32_t offset = ctr_load32(&ctr_map_header(&arena->map)->program);
    int result = ctr_map_update(&arena->map, error);

    if (!result && !ctr_map_name(&arena->map, offset, arena->program))
        return ctr_damaged(error, "program name", offset);
    return result;
}

static void read_refusals(struct ctr_arena *arena, struct ctr_origin *origin)
{
    const struct ctr_layout_header *header = ctr_map_header(&arena->map);
    int64_t dropped = (int64_t)ctr_load64(&header->dropped);

    _Static_assert((int)CTR_REFUSALS == CTR_LAYOUT_REASONS, "the same reasons, in the same order");
    for (int reason = 0; reason < CTR_REFUSALS; reason++) {
        char *name = arena->unpublished[reason];
        bool named = ctr_map_name(&arena->map, ctr_load32(&header->unpublished_name[reason]), name);

        origin->unpublished[reason] = ctr_load32(&header->unpublished[reason]);
        origin->unpublished_name[reason] = named ? name : "";
    }
    origin->lost = dropped > 0 ? dropped : 0;
}

static void fill_origin(const struct ctr_arena *arena, struct ctr_origin *origin)
{
    const struct ctr_layout_header *header = ctr_map_header(&arena->map);
    const struct ctr_layout_header *fixed = &arena->map.fixed;
    const char *slash = strrchr(arena->path, '/');

    *origin = (struct ctr_origin){
        .arena = slash ? slash + 1 : arena->path,
        .path = arena->path,
        .source = CTR_OWN_SOURCE,
        .program = arena->program,
        .pid = fixed->pid > 0 ? fixed->pid : 0,
        .uid = arena->map.status.st_uid,
        .started = fixed->start_time > 0 ? fixed->start_time : 0,
        .size = arena->map.used,
        .stripes = fixed->stripes,
        .kept = ctr_load32(&header->flags) & CTR_LAYOUT_KEPT,
        .lasting = ctr_arena_is_lasting(arena),
    };
    /* Release 1.1.0 gave every lasting arena that flag, though nobody had asked to keep it. */
    if (ctr_lasting_is_live(fixed, &arena->map.status))
        origin->kept = false;
}

int ctr_arena_facts(struct ctr_arena *arena, struct ctr_origin *origin, struct ctr_error *error)
{
    int state = ctr_arena_state(arena, error);

    if (state < 0)
        return state;
    struct ctr_map *outer = ctr_map_enter(&arena->map);
    int result = read_program(arena, error);

    fill_origin(arena, origin);
    read_refusals(arena, origin);
    origin->state = state;
    return ctr_map_leave(outer, result, error);
}

int ctr_arena_describe(struct ctr_arena *arena, struct ctr_origin *origin, struct ctr_error *error)
{
    if (fstat(arena->map.fd, &arena->map.status))
        return ctr_fail_system(error, errno);
    int result = ctr_arena_facts(arena, origin, error);

    origin->series_count = (int64_t)arena->catalog.defined;
    return result;
}

int ctr_check_removable(int fd, const char *path, struct ctr_error *error)
{
    struct stat opened, named;
    int live = ctr_layout_is_locked(fd, CTR_LAYOUT_LOCK_LIVE);

    if (live > 0)
        return ctr_fail(error, EBUSY, "the arena is live");
    if (live < 0 || fstat(fd, &opened) || lstat(path, &named))
        return ctr_fail_system(error, errno);
    if (opened.st_dev != named.st_dev || opened.st_ino != named.st_ino)
        return ctr_fail_system(error, ENOENT);
    return 0;
}

int ctr_arena_remove(struct ctr_arena *arena, struct ctr_error *error)
{
    int result = ctr_check_removable(arena->map.fd, arena->path, error);

    if (!result && unlink(arena->path))
        return ctr_fail_system(error, errno);
    return result;
}
