/* Gets the two snapshots to compare: from files, from arenas or from countd. */
#include "ctr-diff/sides.h"

#include "common/ask/ask.h"
#include "common/ask/shape.h"
#include "common/base/message.h"
#include "common/format/input/input.h"
#include "common/print/report.h"
#include "read/arena.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void text_add_failure(struct text *text, struct ctr_ending ending)
{
    assert(ending.type > CTR_ENDING_SUCCEEDED);
    if (ending.type == CTR_ENDING_STOPPED)
        text_add(text, "was stopped by --stop-after");
    else if (ending.type == CTR_ENDING_FAILED)
        text_printf(text, "exited with status %d", ending.code);
    else
        text_printf(text, "was killed by signal %d (%s)", ending.code, strsignal(ending.code));
}

/* A run that ended early has low counts, which would pass. first is the path's first origin. */
static void check_endings(const char *path, const struct ctr_origin *first,
                          struct reading_rules rules)
{
    const struct ctr_origin *origin = first;
    struct text failure = {0};

    for (; origin && origin->ending.type <= CTR_ENDING_SUCCEEDED; origin = origin->next)
        if (rules.require_success && origin->ending.type == CTR_ENDING_UNKNOWN)
            die("%s: does not record how %s ended: --require-success needs ctr-run --save", path,
                origin->program);
    if (!origin || !(rules.for_limits || rules.require_success))
        return;
    text_add_failure(&failure, origin->ending);
    warning("%s: the command %s, so the counts of %s may be too low", path, failure.data,
            origin->program);
    text_release(&failure);
    if (rules.require_success)
        exit(EXIT_TROUBLE);
}

static void read_paths(const struct ctr_words *paths, const struct request *request,
                       struct reading_rules rules, struct ctr_snapshot *snapshot)
{
    bool strict = rules.for_limits || rules.require_success;

    each_item(path, *paths) {
        const struct ctr_origin *last = snapshot->last_origin;
        struct ctr_error error;
        int result = input_read(path, &request->filter, strict, snapshot, &error);

        report_warnings(snapshot);
        /* ctr-ls prints nothing until a program has started. */
        if (result == -ENODATA && !strict)
            warning("%s: %s", path, error.text);
        else if (result)
            die("%s: %s", path, error.text);
        else if (strict && last == snapshot->last_origin && !request->filter.programs.count)
            die("%s: holds no series", path);
        check_endings(path, last ? last->next : snapshot->origins, rules);
    }
}

/* A pid of -1 is any. */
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

/* The sides are compared by process before they are grouped, so the answer is not to be. */
static int ask_for_sides(struct sides *sides, struct request *request, struct ctr_error *error)
{
    struct request ungrouped = *request;
    struct answer answer = {0};

    ungrouped.by_program = false;
    ungrouped.adds_labels = true;
    ungrouped.ends = sides->of_span;
    ungrouped.type = sides->of_span ? REQUEST_INCREASE : REQUEST_PRESENT;
    int result = ask(&ungrouped, &answer, error);

    /* Asking may have added to these. */
    request->arenas = ungrouped.arenas;
    request->filter.pool = ungrouped.filter.pool;
    sides->after = answer.present;
    answer.present = (struct ctr_snapshot){0};
    if (sides->of_span) {
        must_succeed(ctr_snapshot_copy_warnings(&sides->after, &answer.increase));
        ctr_pool_adopt(&sides->after.pool, &answer.increase.pool);
        sides->before = answer.start;
        answer.start = (struct ctr_snapshot){0};
    }
    answer_release(&answer);
    return result;
}

void sides_read(struct sides *sides, const struct ctr_words *before, struct request *request,
                struct reading_rules rules)
{
    struct ctr_error error;
    int result = 0;

    ctr_arena_guard();
    read_paths(before, request, rules, &sides->before);
    read_paths(&request->paths, request, rules, &sides->after);
    if (request->paths.count) {
        keep_wanted_pids(&sides->before, request);
        keep_wanted_pids(&sides->after, request);
    } else if (period_is_span(&request->period)) {
        sides->of_span = true;
        result = ask_for_sides(sides, request, &error);
    } else {
        sides->compatibility.against_now = true;
        result = ask_for_sides(sides, request, &error);
        keep_pids(sides, request);
    }
    report_warnings(&sides->before);
    report_warnings(&sides->after);
    if (result)
        die("%s", error.text);
    ctr_snapshot_filter(&sides->before, &request->filter);
    ctr_snapshot_filter(&sides->after, &request->filter);
    if (!sides->before.window != !sides->after.window) {
        warning("one side holds increases over a window, and the other totals");
        if (rules.for_limits)
            exit(EXIT_TROUBLE);
    }
    find_mismatches(&sides->compatibility, &sides->before, &sides->after);
    must_succeed(ctr_snapshot_merge(&sides->before, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(&sides->after, CTR_BY_PROGRAM));
}

static int shape_side(struct ctr_snapshot *side, const struct request *request,
                      struct ctr_error *error)
{
    struct answer answer = {.present = *side};
    int result = answer_shape(&answer, request, error);

    if (answer.lacking)
        result = ctr_fail(error, ENOENT, "%s", answer.lacking);
    *side = answer.present;
    answer.present = (struct ctr_snapshot){0};
    answer_release(&answer);
    return result;
}

void sides_shape(struct sides *sides, const struct request *request)
{
    struct ctr_error before_error, after_error;

    if (!request->by.count && !request->expressions.count)
        return;
    int before = shape_side(&sides->before, request, &before_error);
    int after = shape_side(&sides->after, request, &after_error);

    /* If one side alone lacks what an expression needs, its series appears or vanishes. */
    if (before && (after || before != -ENOENT))
        die("%s", before_error.text);
    if (after && after != -ENOENT)
        die("%s", after_error.text);
}

void sides_release(struct sides *sides)
{
    ctr_snapshot_release(&sides->before);
    ctr_snapshot_release(&sides->after);
    free(sides->compatibility.mismatches.items);
}
