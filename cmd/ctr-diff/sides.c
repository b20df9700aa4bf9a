/* Gets the two snapshots to compare: from files, from arenas or from countd. */
#include "ctr-diff/sides.h"

#include "common/base/message.h"
#include "common/format/input/input.h"
#include "common/print/report.h"
#include "common/query/ask.h"
#include "common/query/losses.h"
#include "read/arena.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void read_paths(const struct ctr_words *paths, const struct request *request, bool strict,
                       struct ctr_snapshot *snapshot)
{
    for (size_t i = 0; i < paths->count; i++) {
        const struct ctr_origin *last = snapshot->last_origin;
        struct ctr_error error;
        int result = input_read(paths->items[i], &request->filter, strict, snapshot, &error);

        report_warnings(snapshot);
        /* ctr-ls prints nothing until a program has started. */
        if (result == -ENODATA && !strict)
            warning("%s: %s", paths->items[i], error.text);
        else if (result)
            die("%s: %s", paths->items[i], error.text);
        else if (strict && last == snapshot->last_origin && !request->filter.programs.count)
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
static void keep_pids(struct sides *sides, const struct request *request)
{
    if (!request->pids.count)
        return;
    ctr_each_origin(origin, &sides->before)
        origin->dropped = !request_wants_pid(request, origin->pid) &&
                          !has_origin(&sides->after, origin->program, origin->pid) &&
                          (!has_origin(&sides->after, origin->program, -1) ||
                           shares_process(sides, origin->program));
    ctr_snapshot_drop(&sides->before);
}

void sides_read(struct sides *sides, const struct ctr_words *before, struct request *request,
                bool strict)
{
    struct ctr_error error;
    int result = 0;
    bool against_now = !request->period.window && !request->paths.count;

    ctr_arena_guard();
    read_paths(before, request, strict, &sides->before);
    read_paths(&request->paths, request, strict, &sides->after);
    if (against_now) {
        result = ask_for_moment(request, &sides->after, &error);
        ctr_snapshot_filter(&sides->after, &request->filter);
        keep_pids(sides, request);
    } else if (request->paths.count) {
        keep_wanted_pids(&sides->before, request);
        keep_wanted_pids(&sides->after, request);
    } else {
        result = ask_for_both_ends(request, &sides->before, &sides->after, &error);
    }
    report_warnings(&sides->before);
    report_warnings(&sides->after);
    if (result)
        die("%s", error.text);
    ctr_snapshot_filter(&sides->before, &request->filter);
    ctr_snapshot_filter(&sides->after, &request->filter);
    if (!sides->before.window != !sides->after.window) {
        warning("one side holds increases over a window, and the other totals");
        if (strict)
            exit(EXIT_TROUBLE);
    }
    warn_of_losses(&sides->after, NULL);
    report_warnings(&sides->after);
    sides_merge(sides, against_now);
}

void sides_release(struct sides *sides)
{
    ctr_snapshot_release(&sides->before);
    ctr_snapshot_release(&sides->after);
    free(sides->doubts.items);
}
