/* Has the two sides read, from files or by a request, and measures a series across them. */
#include "ctr-diff/sides.h"

#include "common/ask/ask.h"
#include "common/ask/explain.h"
#include "common/base/message.h"
#include "common/format/input/input.h"
#include "common/print/report.h"
#include "common/request/evidence.h"
#include "read/arena.h"
#include "snapshot/copy.h"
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
static void keep_pids(struct sides *sides)
{
    if (!sides->request->pids.count)
        return;
    ctr_each_origin(origin, &sides->before)
        origin->dropped = !request_wants_pid(sides->request, origin->pid) &&
                          !has_origin(&sides->after, origin->program, origin->pid) &&
                          (!has_origin(&sides->after, origin->program, -1) ||
                           shares_process(sides, origin->program));
    ctr_snapshot_drop(&sides->before);
}

static struct ctr_snapshot take_part(struct ctr_snapshot *part)
{
    struct ctr_snapshot taken = *part;

    *part = (struct ctr_snapshot){0};
    return taken;
}

/* AFTER is the totals at the range's end, with the range's own losses, and its gauges' extremes. */
static void take_ends(struct sides *sides, struct answer *answer)
{
    sides->before = take_part(&answer->start);
    sides->after = take_part(&answer->present);
    sides->before.loss_count = 0;
    sides->after.loss_count = 0;
    must_succeed(ctr_snapshot_copy_warnings(&sides->after, &answer->increase));
    must_succeed(ctr_snapshot_merge(&answer->increase, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(&sides->after, CTR_BY_PROGRAM));
    ctr_each_series(series, &sides->after) {
        const struct ctr_series *in_range = ctr_snapshot_find(&answer->increase, series);

        if (in_range && in_range->reading.level)
            series->reading.level = in_range->reading.level;
    }
    ctr_pool_adopt(&sides->after.pool, &answer->increase.pool);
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
    sides->before = take_part(&earlier->increase);
    sides->after = take_part(&answer->increase);
    sides->before_coverage = earlier->coverage;
    if (!sides->request->filter.programs.count) {
        drop_countd(&sides->before);
        drop_countd(&sides->after);
    }
}

/* The sides are compared by process before they are grouped, so the answer is not to be. */
static void ask_for_sides(struct sides *sides)
{
    struct request *request = sides->request;
    struct answer answer = {0};
    struct ctr_error error;

    request->by_program = false;
    request->adds_labels = true;
    request->ends = sides->kind == SIDES_ENDS;
    request->type = sides->kind == SIDES_AGAINST_NOW ? REQUEST_PRESENT : REQUEST_INCREASE;
    if (ask(request, &answer, &error)) {
        report_warnings(answer_values(&answer));
        die("%s", error.text);
    }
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

void sides_read(struct sides *sides, const struct ctr_words *before)
{
    const struct request *request = sides->request;

    assert(sides->kind != SIDES_PAIRED);
    ctr_arena_guard();
    read_paths(sides, before, &sides->before);
    if (sides->kind == SIDES_SAVED) {
        read_paths(sides, &request->paths, &sides->after);
        keep_wanted_pids(&sides->before, request);
        keep_wanted_pids(&sides->after, request);
    } else {
        ask_for_sides(sides);
    }
    free(subdirectories.items);
    if (!sides->before.window != !sides->after.window && !sides->has_limits)
        warning(RANGE_AGAINST_TOTALS);
    ctr_snapshot_filter(&sides->before, &request->filter);
    ctr_snapshot_filter(&sides->after, &request->filter);
    sides->compatibility.against_now = sides->kind == SIDES_AGAINST_NOW;
    if (sides->kind != SIDES_RANGES)
        find_mismatches(&sides->compatibility, &sides->before, &sides->after);
    must_succeed(ctr_snapshot_merge(&sides->before, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(&sides->after, CTR_BY_PROGRAM));
}

/* A timer that was fast for hours and is slow now still has a fine p99 over its lifetime. */
static const struct ctr_series *in_range_alone(struct ctr_pool *pool, const struct ctr_series *end,
                                               const struct ctr_series *start)
{
    struct ctr_series *increase = must(ctr_pool_copy(pool, end, sizeof(*end)));

    must_succeed(ctr_reading_subtract(pool, &increase->reading, &start->reading));
    return increase;
}

static bool describes_observations(struct ctr_statistic statistic)
{
    return ctr_statistic_is_extreme(statistic) || statistic.type == CTR_STAT_MEAN ||
           statistic.type == CTR_STAT_QUANTILE;
}

static bool has_gauge_mean(const struct ctr_series *series)
{
    ctr_value mean;

    return series->kind == CTR_KIND_GAUGE &&
           ctr_statistic_get((struct ctr_statistic){CTR_STAT_MEAN}, &series->reading, &mean);
}

struct change sides_measure(struct ctr_pool *pool, const struct sides *sides,
                            const struct ctr_series *before, const struct ctr_series *after,
                            struct ctr_statistic statistic)
{
    const struct ctr_series *series = after ? after : before;

    if (sides->kind == SIDES_ENDS && before && after && ctr_has_distribution(series->kind) &&
        describes_observations(statistic))
        after = in_range_alone(pool, after, before);
    if (sides->kind == SIDES_RANGES && statistic.type == CTR_STAT_VALUE && has_gauge_mean(series))
        statistic.type = CTR_STAT_MEAN;
    struct change change = measure_change(pool, before, after, statistic);

    if (sides->before.window && sides->after.window &&
        ctr_statistic_accumulates(statistic, series->kind))
        scale_before(pool, &change, sides->before.window, sides->after.window);
    return change;
}

/* At the ends of a range, all that a new program has counted is known to be the range's. */
bool is_new_program(const struct sides *sides, const char *program)
{
    return sides->kind != SIDES_ENDS && !has_origin(&sides->before, program, -1);
}

bool sides_share_program(const struct sides *sides)
{
    ctr_each_origin(origin, &sides->after)
        if (!is_new_program(sides, origin->program))
            return true;
    return false;
}

void text_add_no_match(struct text *text, const struct sides *sides,
                       const struct ctr_selector *selector)
{
    struct text hint = {0};

    explain_from_snapshot(&hint, &(struct request){.all = true}, selector,
                          sides->after.series_count ? &sides->after : &sides->before);
    text_add(text, "matches no series");
    if (hint.length)
        text_printf(text, ": %s", hint.data);
    text_release(&hint);
}

void sides_release(struct sides *sides)
{
    ctr_snapshot_release(&sides->before);
    ctr_snapshot_release(&sides->after);
    compatibility_release(&sides->compatibility);
}
