/* Finds and reads the arenas and files that a request names. */
#include "common/ask/gather.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/foreign/foreign.h"
#include "common/format/input/input.h"
#include "common/request/health.h"
#include "read/find.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool can_read_again(const struct request *request)
{
    each_item(path, request->paths) {
        struct stat status;

        if (!strcmp(path, "-") || stat(path, &status))
            return false;
        if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
            return false;
    }
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* True the first time that a gathering meets a path. */
static bool first_meets(struct gathering *gathering, const char *path)
{
    if (tfind(path, &gathering->seen, compare_paths))
        return false;
    must(tsearch(must(strdup(path)), &gathering->seen, compare_paths));
    return true;
}

/* Other users' arenas are no fault, so they get a warning only if -p asked for them. */
static void note_unreadable(struct gathering *gathering, const char *path, const char *cause)
{
    if (!gathering->request->pids.count && access(path, R_OK) && errno == EACCES) {
        if (!gathering->denied)
            gathering->first_denied = must((char *)ctr_pool_text(&gathering->snapshot->pool, path));
        gathering->denied++;
        return;
    }
    gathering->damaged++;
    must_succeed(ctr_snapshot_add_loss(
        gathering->snapshot,
        &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = path, .detail = cause}));
}

/* Reads the arena if it is wanted. Returns its state, or 0 if its program is not, or on failure. */
static enum ctr_state read_arena(struct gathering *gathering, const char *path,
                                 struct ctr_arena *arena)
{
    const struct ctr_filter *filter = &gathering->request->filter;
    bool ended_too = gathering->ended_too || request_wants_ended(gathering->request);
    struct ctr_origin origin;
    struct ctr_error error;
    int result = ctr_arena_describe(arena, &origin, &error);

    if (!result && !ctr_filter_wants_program(filter, origin.program))
        return 0;
    if (!result && (origin.state == CTR_STATE_LIVE || ended_too))
        result = ctr_arena_read(arena, filter, gathering->snapshot, &error);
    if (!result)
        return origin.state;
    note_unreadable(gathering, path, error.text);
    return 0;
}

void gather_arena(struct gathering *gathering, const char *path, struct ctr_arena *arena)
{
    enum ctr_state state = 0;

    if (first_meets(gathering, path) && arena)
        state = read_arena(gathering, path, arena);
    if (state && gathering->keep)
        gathering->keep(gathering->context, path, arena, state);
    else
        ctr_arena_close(arena);
}

static void found_arena(void *context, const char *path, struct ctr_arena *arena,
                        const struct ctr_error *error)
{
    struct gathering *gathering = context;

    gathering->found++;
    if (arena)
        gather_arena(gathering, path, arena);
    else if (first_meets(gathering, path))
        note_unreadable(gathering, path, error->text);
}

static void found_foreign(void *context, const char *path)
{
    struct gathering *gathering = context;
    struct ctr_snapshot *snapshot = gathering->snapshot;
    struct ctr_error error;

    gathering->found++;
    if (!first_meets(gathering, path))
        return;
    int result = foreign_read(path, snapshot, &error);

    if (result && result != -ENOENT && result != -EAGAIN)
        note_unreadable(gathering, path, error.text);
    if (!result && snapshot->last_origin->state != CTR_STATE_LIVE &&
        !request_wants_ended(gathering->request))
        ctr_snapshot_retract(snapshot, snapshot->last_origin);
}

static int gather_processes(struct gathering *gathering, struct ctr_error *error)
{
    each_item(pid, gathering->request->pids) {
        struct ctr_error cause;

        gathering->found = 0;
        int result = ctr_find_by_pid(pid, ctr_directory(), found_arena, gathering, &cause);

        foreign_find(pid, found_foreign, gathering);
        if (result && !gathering->found && !gathering->pids_may_lack)
            return ctr_fail(error, -result, "-p %d: %s", pid, cause.text);
    }
    return 0;
}

static int gather_directory(struct gathering *gathering, struct ctr_error *error)
{
    struct ctr_error cause;
    int result = ctr_find_in_directory(ctr_directory(), found_arena, gathering, &cause);

    if (result)
        return ctr_fail(error, -result, "%s: %s", ctr_directory(), cause.text);
    if (gathering->request->foreign)
        foreign_find(0, found_foreign, gathering);
    return 0;
}

static int gather_paths(const struct request *request, struct ctr_snapshot *snapshot,
                        struct ctr_error *error)
{
    each_item(path, request->paths) {
        struct ctr_error cause;
        int result = input_read(path, &request->filter, false, snapshot, &cause);

        if (result)
            return ctr_fail(error, -result, "%s: %s", path, cause.text);
    }
    keep_wanted_pids(snapshot, request);
    return 0;
}

int gather(struct gathering *gathering, struct ctr_error *error)
{
    const struct request *request = gathering->request;
    int64_t now = wall_clock();
    int result;

    ctr_arena_guard();
    if (request->paths.count)
        result = gather_paths(request, gathering->snapshot, error);
    else if (request->pids.count)
        result = gather_processes(gathering, error);
    else
        result = gather_directory(gathering, error);
    add_health_of_origins(gathering->snapshot, &request->filter);
    if (!gathering->snapshot->time)
        gathering->snapshot->time = now;
    tdestroy(gathering->seen, free);
    return result;
}
