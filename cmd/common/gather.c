/* Reads what a query names directly: files, processes' arenas, or the arena directory. */
#include "common/gather.h"

#include "common/clock.h"
#include "common/foreign/foreign.h"
#include "common/input/input.h"
#include "common/message.h"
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
    const struct query *query;
    struct ctr_snapshot *snapshot;
    struct held_arenas *held; /* where to keep arenas open, or NULL */
    void *seen;               /* a tree of paths: two pids may share an arena */
    bool ended_too;
    size_t found;
};

bool wants_ended(const struct query *query)
{
    return query->all || query->pids.count || query->paths.count;
}

bool can_read_again(const struct query *query)
{
    struct stat status;

    for (size_t i = 0; i < query->paths.count; i++)
        if (!strcmp(query->paths.items[i], "-") || stat(query->paths.items[i], &status) ||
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
static void note_unreadable(const struct query *query, const char *path, const char *cause)
{
    static void *noted;

    if (!is_new(&noted, path))
        return;
    if (!query->pids.count && access(path, R_OK) && errno == EACCES) {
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
    const struct ctr_filter *filter = &gathering->query->filter;
    struct ctr_origin origin;
    struct ctr_error error;

    if (!ctr_arena_describe(arena, &origin, &error)) {
        if (!ctr_filter_wants_program(filter, origin.program))
            return 0;
        if ((origin.state != CTR_STATE_LIVE && !gathering->ended_too) ||
            !ctr_arena_read(arena, filter, gathering->snapshot, &error))
            return origin.state;
    }
    note_unreadable(gathering->query, path, error.text);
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
    if (gathering->held && state && !wants_ended(gathering->query))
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
        note_unreadable(gathering->query, path, error->text);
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

    if (!result && snapshot->last_origin->state != CTR_STATE_LIVE && !wants_ended(gathering->query))
        snapshot->last_origin->dropped = true;
    if (result && result != -ENOENT && result != -EAGAIN)
        note_unreadable(gathering->query, path, error.text);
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
    if (!gathering->query->foreign)
        return;
    foreign_find(0, found_foreign, gathering);
    ctr_snapshot_drop(gathering->snapshot);
}

static bool has_pid(const struct query *query, int64_t pid)
{
    for (size_t i = 0; i < query->pids.count; i++)
        if (query->pids.items[i] == pid)
            return true;
    return !query->pids.count;
}

static void gather_paths(const struct query *query, struct ctr_snapshot *snapshot)
{
    struct ctr_error error;

    for (size_t i = 0; i < query->paths.count; i++)
        if (input_read(query->paths.items[i], &query->filter, false, snapshot, &error))
            die("%s: %s", query->paths.items[i], error.text);
    ctr_each_origin(origin, snapshot)
        origin->dropped = !has_pid(query, origin->pid);
    ctr_snapshot_drop(snapshot);
}

static void run(struct gathering *gathering)
{
    /* A process that a command has found once may go on to exit. */
    static bool repeated;
    const struct query *query = gathering->query;
    int64_t now = wall_clock();

    if (query->paths.count)
        gather_paths(query, gathering->snapshot);
    else if (!query->pids.count)
        gather_directory(gathering);
    else
        for (size_t i = 0; i < query->pids.count; i++)
            gather_process(gathering, query->pids.items[i], !repeated);
    repeated = true;
    if (!gathering->snapshot->time)
        gathering->snapshot->time = now;
    tdestroy(gathering->seen, free);
}

void gather(const struct query *query, struct ctr_snapshot *snapshot)
{
    ctr_arena_guard();
    run(&(struct gathering){query, snapshot, .ended_too = wants_ended(query)});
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

void gather_before(const struct query *query, struct held_arenas *held,
                   struct ctr_snapshot *snapshot)
{
    struct held_arenas earlier = *held;
    struct gathering gathering = {query, snapshot, held,
                                  .ended_too = earlier.begun || wants_ended(query)};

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

void gather_after(const struct query *query, struct held_arenas *held,
                  struct ctr_snapshot *snapshot)
{
    gather_before(query, held, snapshot);
    release_held(held);
    if (wants_ended(query))
        return;
    ctr_each_series(series, snapshot)
        if (series->kind == CTR_KIND_GAUGE && series->origin->state != CTR_STATE_LIVE)
            series->origin = NULL;
    ctr_snapshot_drop(snapshot);
}
