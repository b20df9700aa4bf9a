/* Gets the two sides: from files, or by a request for the present or the past. */
#include "ctr-diff/sides.h"

#include "common/ask/ask.h"
#include "common/base/message.h"
#include "common/format/input/input.h"
#include "common/history/store/load.h"
#include "common/print/report.h"
#include "common/request/evidence.h"
#include "common/request/losses.h"
#include "read/arena.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#define OPEN_DIRECTORIES 16

/* What nftw() has found. Its callback takes no context. */
static LIST(char *) subdirectories;

/* As among files, hidden ones and editors' backups would count a snapshot twice. */
static int note_subdirectory(const char *path, const struct stat *status, int type, struct FTW *at)
{
    if (at->level == 0 || (type != FTW_D && type != FTW_DNR))
        return FTW_CONTINUE;
    if (path[at->base] == '.' || path[strlen(path) - 1] == '~')
        return FTW_SKIP_SUBTREE;
    APPEND(&subdirectories, must(strdup(path)));
    return FTW_CONTINUE;
}

/* first is the first origin that the path has added. */
static void require_success(const char *path, const struct ctr_origin *first)
{
    struct text failure = {0};

    for (const struct ctr_origin *origin = first; origin; origin = origin->next) {
        if (origin->ending.type == CTR_ENDING_UNKNOWN)
            die("%s: does not record how %s ended: --require-success needs ctr-run --save", path,
                origin->program);
        if (origin->ending.type == CTR_ENDING_SUCCEEDED)
            continue;
        text_add_ending(&failure, origin->ending);
        die("%s: the command %s", path, failure.data);
    }
}

static void read_path(const struct sides *sides, const char *path, bool strict,
                      struct ctr_snapshot *side)
{
    struct ctr_error error;
    int result = input_read(path, &sides->request->filter, strict, side, &error);

    /* ctr-ls prints nothing until a program has started. */
    if (result == -ENODATA && !strict)
        warning("%s: %s", path, error.text);
    else if (result)
        die("%s: %s", path, error.text);
}

static struct ctr_snapshot take_part(struct ctr_snapshot *part)
{
    struct ctr_snapshot taken = *part;

    *part = (struct ctr_snapshot){0};
    return taken;
}

/* Warnings wait for the report, which leaves them out if it has trouble to tell of. */
static void ask_quietly(struct request *request, struct answer *answer)
{
    struct ctr_error error;
    int result = ask(request, answer, &error);

    if (result)
        report_outcome(answer, result, &error);
}

static bool is_one_store(const struct ctr_words *paths)
{
    return paths->count == 1 && is_store_file(paths->items[0]);
}

static void read_store(struct request *request, const char *path, enum request_type type,
                       struct ctr_snapshot *side)
{
    struct ctr_words paths = request->paths;
    struct answer answer = {0};

    request->paths = (struct ctr_words){&path, 1};
    request->type = type;
    ask_quietly(request, &answer);
    *side = take_part(&answer.present);
    answer_release(&answer);
    request->paths = paths;
    request->store = NULL;
}

static void read_paths(const struct sides *sides, const struct ctr_words *paths,
                       struct ctr_snapshot *side)
{
    bool strict = sides->has_limits || sides->require_success;

    each_item(path, *paths) {
        const struct ctr_origin *last = side->last_origin;

        read_path(sides, path, strict, side);
        if (strcmp(path, "-") != 0 &&
            nftw(path, note_subdirectory, OPEN_DIRECTORIES, FTW_ACTIONRETVAL) < 0)
            die("%s: %s", path, strerror(errno));
        each_item(subdirectory, subdirectories) {
            read_path(sides, subdirectory, strict, side);
            free(subdirectory);
        }
        subdirectories.count = 0;
        if (strict && last == side->last_origin && !sides->request->filter.programs.count)
            die("%s: holds no series", path);
        if (sides->require_success)
            require_success(path, last ? last->next : side->origins);
    }
}

static bool has_process(const struct ctr_snapshot *side, const struct ctr_origin *like)
{
    ctr_each_origin(origin, side)
        if (!strcmp(origin->program, like->program) && origin->pid == like->pid)
            return true;
    return false;
}

static bool shares_process(const struct sides *sides, const char *program)
{
    ctr_each_origin(origin, &sides->after)
        if (!strcmp(origin->program, program) && has_process(&sides->before, origin))
            return true;
    return false;
}

/*
 * BEFORE keeps the processes that -p found. If it has none of a program's, it keeps those that it
 * has, so that they show as a restart.
 */
static void keep_pids(struct sides *sides)
{
    if (!sides->request->pids.count)
        return;
    ctr_each_origin(origin, &sides->before)
        origin->dropped = !request_wants_pid(sides->request, origin->pid) &&
                          !has_process(&sides->after, origin) &&
                          (!has_program(&sides->after, origin->program) ||
                           shares_process(sides, origin->program));
    ctr_snapshot_drop(&sides->before);
}

/* The range's own losses and warnings come with its increase. */
static void take_ends(struct sides *sides, struct answer *answer)
{
    sides->before = take_part(&answer->start);
    sides->after = take_part(&answer->present);
    sides->increase = take_part(&answer->increase);
    sides->before.loss_count = 0;
    sides->after.loss_count = 0;
    must_succeed(ctr_snapshot_merge(&sides->increase, CTR_BY_PROGRAM));
}

/* countd's own series move with every deploy, and are not what was asked about. */
static void drop_countd(struct ctr_snapshot *side)
{
    ctr_each_origin(origin, side)
        origin->dropped = !strcmp(origin->program, "countd");
    ctr_snapshot_drop(side);
}

static void take_ranges(struct sides *sides, struct answer *answer)
{
    struct answer *earlier = &answer->earlier.items[0];

    assert(answer->earlier.count == 1);
    if (sides->request->earlier.items[0] < answer->coverage.asked)
        die("--against must be at least as long as the range, or the two would overlap");
    /* For a verdict, a range that history lacks comes as a loss. */
    if (!earlier->increase.window) {
        report_warnings(&earlier->increase);
        exit(EXIT_TROUBLE);
    }
    sides->before = take_part(&earlier->increase);
    sides->after = take_part(&answer->increase);
    sides->before_coverage = earlier->coverage;
    if (!sides->request->filter.programs.count) {
        drop_countd(&sides->before);
        drop_countd(&sides->after);
    }
}

static void ask_for_sides(struct sides *sides)
{
    struct request *request = sides->request;
    struct answer answer = {0};
    struct ctr_error error;

    /* The present is compared by process first, to notice a restart. */
    request->by_program = sides->kind != SIDES_AGAINST_NOW;
    request->for_verdict = sides->has_limits;
    request->ends = sides->kind == SIDES_ENDS;
    request->type = sides->kind == SIDES_AGAINST_NOW ? REQUEST_PRESENT : REQUEST_INCREASE;
    /* Only for a selector does a range list what was idle in it, and gauges that have gone. */
    if (sides->kind == SIDES_RANGES) {
        must_succeed(ctr_filter_select(&request->filter, "*", &error));
        must_succeed(ctr_filter_select(&request->filter, "*:mean", &error));
    }
    ask_quietly(request, &answer);
    sides->after_coverage = answer.coverage;
    if (sides->kind == SIDES_ENDS) {
        take_ends(sides, &answer);
    } else if (sides->kind == SIDES_RANGES) {
        take_ranges(sides, &answer);
    } else {
        sides->after = take_part(&answer.present);
        keep_pids(sides);
    }
    answer_release(&answer);
}

void sides_filter(struct sides *sides)
{
    struct ctr_snapshot *const both[] = {&sides->before, &sides->after};

    for (size_t i = 0; i < LENGTH(both); i++) {
        ctr_snapshot_filter(both[i], &sides->request->filter);
        ctr_snapshot_sort(both[i]);
        settle_losses(both[i], sides->request);
    }
}

void sides_read(struct sides *sides, const struct ctr_words *before)
{
    struct request *request = sides->request;
    /* Only two stores can be compared with their ended processes, which other sides lack. */
    bool are_stores = is_one_store(before) && is_one_store(&request->paths);
    enum request_type of_stores = are_stores ? REQUEST_TOTALS : REQUEST_PRESENT;

    assert(sides->kind != SIDES_PAIRED);
    ctr_arena_guard();
    if (is_one_store(before))
        read_store(request, before->items[0], of_stores, &sides->before);
    else
        read_paths(sides, before, &sides->before);
    if (sides->kind == SIDES_SAVED) {
        if (is_one_store(&request->paths))
            read_store(request, request->paths.items[0], of_stores, &sides->after);
        else
            read_paths(sides, &request->paths, &sides->after);
        keep_wanted_pids(&sides->before, request);
        keep_wanted_pids(&sides->after, request);
    } else {
        ask_for_sides(sides);
    }
    free(subdirectories.items);
    if (!sides->before.window != !sides->after.window && !sides->has_limits)
        warning(RANGE_AGAINST_TOTALS);
    sides_filter(sides);
    if (sides->kind != SIDES_RANGES)
        find_mismatches(sides);
    must_succeed(ctr_snapshot_merge(&sides->before, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(&sides->after, CTR_BY_PROGRAM));
}
