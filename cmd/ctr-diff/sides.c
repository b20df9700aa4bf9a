/* Gets the two snapshots to compare: from files, from arenas or from countd. */
#include "ctr-diff/sides.h"

#include "common/client.h"
#include "common/clock.h"
#include "common/gather.h"
#include "common/input/input.h"
#include "common/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void read_paths(const struct ctr_words *paths, const struct query *query, bool strict,
                       struct ctr_snapshot *snapshot)
{
    for (size_t i = 0; i < paths->count; i++) {
        const struct ctr_origin *last = snapshot->last_origin;
        struct ctr_error error;
        int result = input_read(paths->items[i], &query->filter, strict, snapshot, &error);

        /* ctr-ls prints nothing until a program has started. */
        if (result == -ENODATA && !strict)
            warning("%s: %s", paths->items[i], error.text);
        else if (result)
            die("%s: %s", paths->items[i], error.text);
        else if (strict && last == snapshot->last_origin && !query->filter.programs.count)
            die("%s: holds no series", paths->items[i]);
    }
}

static bool has_origin(const struct ctr_snapshot *snapshot, const char *program, int64_t pid)
{
    ctr_each_origin(origin, snapshot)
        if (!strcmp(origin->program, program) && (pid < 0 || origin->pid == pid))
            return true;
    return false;
}

static bool was_asked_for(const struct query *query, int64_t pid)
{
    for (size_t i = 0; i < query->pids.count; i++)
        if (query->pids.items[i] == pid)
            return true;
    return false;
}

static bool shares_process(const struct sides *sides, const char *program)
{
    ctr_each_origin(origin, &sides->after)
        if (!strcmp(origin->program, program) && has_origin(&sides->before, program, origin->pid))
            return true;
    return false;
}

/*
 * BEFORE keeps the processes that -p found. If it has none of a program's, it keeps those that it
 * has, so that they show as a restart.
 */
static void keep_pids(struct sides *sides, const struct query *query)
{
    if (!query->pids.count)
        return;
    ctr_each_origin(origin, &sides->before)
        origin->dropped = !was_asked_for(query, origin->pid) &&
                          !has_origin(&sides->after, origin->program, origin->pid) &&
                          (!has_origin(&sides->after, origin->program, -1) ||
                           shares_process(sides, origin->program));
    ctr_snapshot_drop(&sides->before);
}

static void keep_saved_pids(struct ctr_snapshot *snapshot, const struct query *query)
{
    ctr_each_origin(origin, snapshot)
        origin->dropped = query->pids.count && !was_asked_for(query, origin->pid);
    ctr_snapshot_drop(snapshot);
}

static void read_history(struct sides *sides, const struct query *query)
{
    struct ctr_error error;
    int result = client_totals(query, query->window, &sides->before, &error);

    if (!result)
        result = client_totals(query, 0, &sides->after, &error);
    if (result)
        die_of_window(query, result, &error);
    warn_window_missed(sides->after.time - sides->before.time, query->window);
}

/* The arenas are held meanwhile, so that what a process counts before it ends is not lost. */
static void read_twice(struct sides *sides, const struct query *query)
{
    struct held_arenas held = {0};
    int64_t start = monotonic_clock();

    gather_before(query, &held, &sides->before);
    sleep_until(query->window < INT64_MAX - start ? start + query->window : INT64_MAX);
    gather_after(query, &held, &sides->after);
}

void sides_read(struct sides *sides, const struct ctr_words *before, const struct query *query,
                bool strict)
{
    bool against_now = !query->window && !query->paths.count;

    ctr_arena_guard();
    read_paths(before, query, strict, &sides->before);
    read_paths(&query->paths, query, strict, &sides->after);
    if (against_now) {
        query_present(query, &sides->after);
        keep_pids(sides, query);
    } else if (query->paths.count) {
        keep_saved_pids(&sides->before, query);
        keep_saved_pids(&sides->after, query);
    } else if (query->direct) {
        read_twice(sides, query);
    } else {
        read_history(sides, query);
    }
    ctr_snapshot_filter(&sides->before, &query->filter);
    ctr_snapshot_filter(&sides->after, &query->filter);
    if (!sides->before.window != !sides->after.window) {
        warning("one side holds increases over a window, and the other totals");
        if (strict)
            exit(EXIT_TROUBLE);
    }
    warn_unpublished(&sides->after);
    sides_merge(sides, against_now);
}

void sides_release(struct sides *sides)
{
    ctr_snapshot_release(&sides->before);
    ctr_snapshot_release(&sides->after);
    free(sides->doubts.items);
}
