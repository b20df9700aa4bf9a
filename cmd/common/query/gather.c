/* Reads what a request names directly: files, processes' arenas, or the arena directory. */
#include "common/query/gather.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/foreign/foreign.h"
#include "common/format/input/input.h"
#include "read/find.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct unreadable unreadable;

struct gathering {
    const struct request *request;
    struct ctr_snapshot *snapshot;
    struct held_arenas *held; /* where to keep arenas open, or NULL */
    void *seen;               /* a tree of paths: two pids may share an arena */
    bool ended_too;
    size_t found;
};

bool can_read_again(const struct request *request)
{
    struct stat status;

    for (size_t i = 0; i < request->paths.count; i++)
        if (!strcmp(request->paths.items[i], "-") || stat(request->paths.items[i], &status) ||
            !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            return false;
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_new(void **tree, const char *path)
{
    if (tfind(path, tree, compare_paths))
        return false;
    must(tsearch(must(strdup(path)), tree, compare_paths));
    return true;
}

/* Other users' arenas are no fault, and are mentioned only if asked for or if nothing matches. */
static void note_unreadable(const struct request *request, const char *path, const char *cause)
{
    static void *noted;

    if (!is_new(&noted, path))
        return;
    if (!request->pids.count && access(path, R_OK) && errno == EACCES) {
        if (!unreadable.denied++)
            unreadable.first_denied = must(strdup(path));
        return;
    }
    unreadable.damaged++;
    warning("%s: %s", path, cause);
}

/* Reads the arena if it is wanted. Returns its state, or 0 if its program is not, or on failure. */
static enum ctr_state read_arena(struct gathering *gathering, const char *path,
                                 struct ctr_arena *arena)
{
    const struct ctr_filter *filter = &gathering->request->filter;
    struct ctr_origin origin;
    struct ctr_error error;

    if (!ctr_arena_describe(arena, &origin, &error)) {
        if (!ctr_filter_wants_program(filter, origin.program))
            return 0;
        if ((origin.state != CTR_STATE_LIVE && !gathering->ended_too) ||
            !ctr_arena_read(arena, filter, gathering->snapshot, &error))
            return origin.state;
    }
    note_unreadable(gathering->request, path, error.text);
    return 0;
}

static void hold(struct held_arenas *held, const char *path, struct ctr_arena *arena)
{
    APPEND(held, (struct held_arena){must(strdup(path)), arena});
}

/* Reads an arena once in a gathering, and then holds or closes it. */
static void take_arena(struct gathering *gathering, const char *path, struct ctr_arena *arena)
{
    enum ctr_state state = is_new(&gathering->seen, path) ? read_arena(gathering, path, arena) : 0;

    if (gathering->held && state == CTR_STATE_LIVE) {
        hold(gathering->held, path, arena);
        return;
    }
    if (gathering->held && state && !request_wants_ended(gathering->request))
        hold(gathering->held, path, NULL);
    ctr_arena_close(arena);
}

static void found_arena(void *context, const char *path, struct ctr_arena *arena,
                        const struct ctr_error *error)
{
    struct gathering *gathering = context;

    gathering->found++;
    if (arena)
        take_arena(gathering, path, arena);
    else
        note_unreadable(gathering->request, path, error->text);
}

static void found_foreign(void *context, const char *path)
{
    struct gathering *gathering = context;
    struct ctr_snapshot *snapshot = gathering->snapshot;
    struct ctr_error error;

    gathering->found++;
    if (!is_new(&gathering->seen, path))
        return;
    int result = foreign_read(path, snapshot, &error);

    if (!result && snapshot->last_origin->state != CTR_STATE_LIVE &&
        !request_wants_ended(gathering->request))
        snapshot->last_origin->dropped = true;
    if (result && result != -ENOENT && result != -EAGAIN)
        note_unreadable(gathering->request, path, error.text);
}

static void gather_process(struct gathering *gathering, pid_t pid, bool must_exist)
{
    struct ctr_error error;

    gathering->found = 0;
    int result = ctr_find_by_pid(pid, ctr_directory(), found_arena, gathering, &error);

    foreign_find(pid, found_foreign, gathering);
    if (result && !gathering->found && must_exist)
        die("-p %d: %s", pid, error.text);
}

static void gather_directory(struct gathering *gathering)
{
    const char *directory = ctr_directory();
    struct ctr_error error;

    if (*directory && ctr_find_in_directory(directory, found_arena, gathering, &error))
        die("%s: %s", directory, error.text);
    if (!gathering->request->foreign)
        return;
    foreign_find(0, found_foreign, gathering);
    ctr_snapshot_drop(gathering->snapshot);
}

static void gather_paths(const struct request *request, struct ctr_snapshot *snapshot)
{
    struct ctr_error error;

    for (size_t i = 0; i < request->paths.count; i++)
        if (input_read(request->paths.items[i], &request->filter, false, snapshot, &error))
            die("%s: %s", request->paths.items[i], error.text);
    ctr_each_origin(origin, snapshot)
        origin->dropped = !request_wants_pid(request, origin->pid);
    ctr_snapshot_drop(snapshot);
}

static void run(struct gathering *gathering)
{
    /* A process that a command has found once may go on to exit. */
    static bool repeated;
    const struct request *request = gathering->request;
    int64_t now = wall_clock();

    if (request->paths.count)
        gather_paths(request, gathering->snapshot);
    else if (!request->pids.count)
        gather_directory(gathering);
    else
        for (size_t i = 0; i < request->pids.count; i++)
            gather_process(gathering, request->pids.items[i], !repeated);
    repeated = true;
    if (!gathering->snapshot->time)
        gathering->snapshot->time = now;
    tdestroy(gathering->seen, free);
}

void gather(const struct request *request, struct ctr_snapshot *snapshot)
{
    ctr_arena_guard();
    run(&(struct gathering){request, snapshot, .ended_too = request_wants_ended(request)});
}

static void begin_holding(void)
{
    struct rlimit limit;

    ctr_arena_guard();
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void release_held(struct held_arenas *held)
{
    for (size_t i = 0; i < held->count; i++) {
        ctr_arena_close(held->items[i].arena);
        free(held->items[i].path);
    }
    free(held->items);
    *held = (struct held_arenas){0};
}

void gather_before(const struct request *request, struct held_arenas *held,
                   struct ctr_snapshot *snapshot)
{
    struct held_arenas earlier = *held;
    struct gathering gathering = {request, snapshot, held,
                                  .ended_too = earlier.begun || request_wants_ended(request)};

    if (!earlier.begun)
        begin_holding();
    *held = (struct held_arenas){.begun = true};
    for (size_t i = 0; i < earlier.count; i++) {
        struct held_arena *each = &earlier.items[i];

        if (each->arena)
            take_arena(&gathering, each->path, each->arena);
        else if (is_new(&gathering.seen, each->path) && !access(each->path, F_OK))
            hold(held, each->path, NULL);
        each->arena = NULL;
    }
    release_held(&earlier);
    run(&gathering);
}

void gather_after(const struct request *request, struct held_arenas *held,
                  struct ctr_snapshot *snapshot)
{
    gather_before(request, held, snapshot);
    release_held(held);
    if (request_wants_ended(request))
        return;
    ctr_each_series(series, snapshot)
        if (series->kind == CTR_KIND_GAUGE && series->origin->state != CTR_STATE_LIVE)
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
}
