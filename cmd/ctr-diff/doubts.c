/* Notices, while processes can still be told apart, what makes two totals unfit to compare. */
#include "ctr-diff/sides.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

/* Text is dated by its file, whose clock runs a tick behind. */
#define CLOCK_SLACK (50 * MILLISECOND)

/* One program's origins, in a sorted snapshot. */
struct group {
    const struct ctr_origin *first, *end;
    size_t count;
};

static struct group take_group(const struct ctr_origin *from, const char *program)
{
    while (from && strcmp(from->program, program) < 0)
        from = from->next;
    struct group group = {from, from, 0};

    for (; group.end && !strcmp(group.end->program, program); group.end = group.end->next)
        group.count++;
    return group;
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

/* A sum names no process. */
static bool lost_process(struct group before, struct group after)
{
    const struct ctr_origin *next = after.first;

    for (const struct ctr_origin *old = before.first; old != before.end; old = old->next) {
        while (next != after.end && next->pid < old->pid)
            next = next->next;
        if (old->pid && !is_among(old, next, after.end))
            return true;
    }
    return false;
}

static bool all_started_since(struct group group, int64_t time)
{
    for (const struct ctr_origin *each = group.first; each != group.end; each = each->next)
        if (!time || each->started <= time || each->started - CLOCK_SLACK <= time)
            return false;
    return true;
}

static void doubt_program(struct sides *sides, struct group before, struct group after,
                          bool against_now)
{
    const char *program = before.first->program;

    if (against_now && !after.count)
        APPEND(&sides->doubts, (struct doubt){program, DOUBT_ENDED});
    else if (against_now &&
             (lost_process(before, after) || all_started_since(after, sides->before.time)))
        APPEND(&sides->doubts, (struct doubt){program, DOUBT_RESTARTED});
    else if (after.count && after.count < before.count)
        APPEND(&sides->doubts, (struct doubt){program, DOUBT_FEWER});
}

void sides_merge(struct sides *sides, bool against_now)
{
    ctr_snapshot_sort(&sides->before);
    ctr_snapshot_sort(&sides->after);
    struct group before = {.end = sides->before.origins}, after = {.end = sides->after.origins};

    while (before.end) {
        before = take_group(before.end, before.end->program);
        after = take_group(after.end, before.first->program);
        doubt_program(sides, before, after, against_now);
    }
    must_succeed(ctr_snapshot_merge(&sides->before, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(&sides->after, CTR_BY_PROGRAM));
    sides->against_now = against_now;
}

static int compare_to_doubt(const void *program, const void *doubt)
{
    return strcmp(program, ((const struct doubt *)doubt)->program);
}

enum doubt_cause doubt_series(const struct sides *sides, const struct ctr_series *before,
                              const struct ctr_series *after)
{
    const char *program = (after ? after : before)->origin->program;
    const struct doubt *doubt = sides->doubts.count
                                    ? bsearch(program, sides->doubts.items, sides->doubts.count,
                                              sizeof(*doubt), compare_to_doubt)
                                    : NULL;

    if (sides->against_now && before && after && after->kind != CTR_KIND_GAUGE &&
        after->reading.value < before->reading.value)
        return DOUBT_RESTARTED;
    return doubt ? doubt->cause : DOUBT_NONE;
}
