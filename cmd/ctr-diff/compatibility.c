/*
 * Notices what makes a program's two sides unfit to compare: that it restarted, that one side has
 * fewer of its processes, or that they were not built alike. Each could hide any rise.
 */
#include "ctr-diff/sides.h"

#include "common/base/clock.h"
#include "snapshot/sort.h"

#include <stdlib.h>
#include <string.h>

/* A listing's time is that of its file, and the clock that dates files runs a tick behind. */
#define CLOCK_SLACK (50 * MILLISECOND)

/* libcounter-blocks publishes these, with one label: a file, and a compiler or an option. */
#define UNCOUNTED "calls.blocks_uncounted"
#define BUILT "calls.blocks_built"

/* One program's origins, in a sorted snapshot. */
struct origin_range {
    const struct ctr_origin *first, *end;
    size_t count;
};

static struct origin_range next_range(const struct ctr_origin *from, const char *program)
{
    while (from && strcmp(from->program, program) < 0)
        from = from->next;
    struct origin_range range = {from, from, 0};

    for (; range.end && !strcmp(range.end->program, program); range.end = range.end->next)
        range.count++;
    return range;
}

/* A copy of an arena has another name, so a process is known by its pid and its start. */
static bool is_among(const struct ctr_origin *old, const struct ctr_origin *first,
                     const struct ctr_origin *end)
{
    for (const struct ctr_origin *each = first; each != end && each->pid == old->pid;
         each = each->next)
        if (!old->started || old->started / MICROSECOND == each->started / MICROSECOND)
            return true;
    return false;
}

/* An origin with no pid is a lasting arena, or else a sum of processes, which is passed over. */
static bool lost_process(struct origin_range before, struct origin_range after)
{
    const struct ctr_origin *next = after.first;

    for (const struct ctr_origin *old = before.first; old != before.end; old = old->next) {
        while (next != after.end && next->pid < old->pid)
            next = next->next;
        if ((old->pid || old->lasting) && !is_among(old, next, after.end))
            return true;
    }
    return false;
}

static bool all_started_since(struct origin_range range, int64_t time)
{
    for (const struct ctr_origin *each = range.first; each != range.end; each = each->next)
        if (!time || each->started <= time || each->started - CLOCK_SLACK <= time)
            return false;
    return true;
}

static enum mismatch program_mismatch(struct origin_range before, struct origin_range after,
                                      bool against_now, int64_t before_time)
{
    if (against_now) {
        if (!after.count)
            return MISMATCH_ENDED;
        if (lost_process(before, after) || all_started_since(after, before_time))
            return MISMATCH_RESTARTED;
    }
    return after.count && after.count < before.count ? MISMATCH_FEWER : MISMATCH_NONE;
}

bool has_uneven_runs(const struct sides *sides, const char *program)
{
    each_item(uneven, sides->uneven)
        if (!strcmp(uneven, program))
            return true;
    return false;
}

/* The side is sorted. */
static void find_uneven_runs(struct sides *sides, const struct ctr_snapshot *side)
{
    for (size_t i = 1; i < side->series_count; i++) {
        const struct ctr_series *series = &side->series[i], *previous = series - 1;
        const char *program = series->origin->program;

        if (series->run_count != previous->run_count && series->origin != previous->origin &&
            !strcmp(program, previous->origin->program) && !has_uneven_runs(sides, program))
            APPEND(&sides->uneven, program);
    }
}

void find_mismatches(struct sides *sides)
{
    const struct ctr_snapshot *before = &sides->before, *after = &sides->after;

    find_uneven_runs(sides, before);
    find_uneven_runs(sides, after);
    struct origin_range earlier = {.end = before->origins}, later = {.end = after->origins};

    while (earlier.end) {
        const char *program = earlier.end->program;

        earlier = next_range(earlier.end, program);
        later = next_range(later.end, program);
        enum mismatch mismatch =
            program_mismatch(earlier, later, sides->kind == SIDES_AGAINST_NOW, before->time);

        if (mismatch)
            APPEND(&sides->mismatches, (struct program_mismatch){program, mismatch});
    }
}

static int compare_to_mismatch(const void *program, const void *mismatch)
{
    return strcmp(program, ((const struct program_mismatch *)mismatch)->program);
}

enum mismatch series_mismatch(const struct sides *sides, const struct ctr_series *before,
                              const struct ctr_series *after)
{
    const char *program = (after ? after : before)->origin->program;

    if (sides->kind == SIDES_AGAINST_NOW && before && after && after->kind != CTR_KIND_GAUGE &&
        after->reading.value < before->reading.value)
        return MISMATCH_RESTARTED;
    if (!sides->mismatches.count)
        return MISMATCH_NONE;
    const struct program_mismatch *found =
        bsearch(program, sides->mismatches.items, sides->mismatches.count, sizeof(*found),
                compare_to_mismatch);

    return found ? found->mismatch : MISMATCH_NONE;
}

const char *mismatch_phrase(enum mismatch mismatch)
{
    static const char *const phrases[] = {
        [MISMATCH_RESTARTED] = "has restarted, or lost a process, since BEFORE",
        [MISMATCH_ENDED] = "has ended since BEFORE",
        [MISMATCH_FEWER] = "has fewer processes or files in AFTER than in BEFORE",
    };

    return phrases[mismatch];
}

/* The first of a program's series of this name that the other side, if any is given, lacks. */
static const struct ctr_series *find_named(const struct ctr_snapshot *side, const char *program,
                                           const char *name, const struct ctr_snapshot *other)
{
    ctr_each_series(series, side)
        if (strcmp(series->name, name) == 0 && strcmp(series->origin->program, program) == 0 &&
            series->labels[0] && !(other && ctr_snapshot_find(other, series)))
            return series;
    return NULL;
}

char *fault_in_builds(const struct sides *sides, const char *program, bool on_change)
{
    const struct ctr_snapshot *before = &sides->before, *after = &sides->after;
    const struct ctr_series *found = find_named(after, program, UNCOUNTED, NULL);
    const char *side = "AFTER";

    if (found)
        return format_text("%s was not built with libcounter-blocks: rebuild it so, or use "
                           "--instructions",
                           found->labels[1]);
    /* A side may have been saved without these series. */
    if (!on_change || !find_named(before, program, BUILT, NULL) ||
        !find_named(after, program, BUILT, NULL))
        return NULL;
    found = find_named(after, program, BUILT, before);
    if (!found) {
        found = find_named(before, program, BUILT, after);
        side = "BEFORE";
    }
    if (!found)
        return NULL;
    return format_text("only %s was built with %s: build both alike", side, found->labels[1]);
}
