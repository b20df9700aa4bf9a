/* Takes increases arena by arena, before they are added up, so that no restart shows as a fall. */
#include "ctr-watch/sample.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/merge.h"

#include <string.h>

/* A window keeps about this many totals to start from, however long it is. */
#define WINDOW_STEPS 60

/* An arena is stamped a moment before it can be seen. */
#define PUBLISHING_TIME (100 * MILLISECOND)

/* What to copy of a snapshot. */
struct part {
    bool live, gauges;
    const struct sample *since; /* only the arenas that it has, and those that began after it */
};

/* An old arena that only now comes into view would put its whole life into one interval. */
static bool has_known_start(const struct ctr_origin *origin, const struct ctr_origin **earlier,
                            int64_t since)
{
    while (*earlier && ctr_origin_compare(*earlier, origin) < 0)
        *earlier = (*earlier)->next;
    return (*earlier && !ctr_origin_compare(*earlier, origin)) ||
           origin->started >= since - PUBLISHING_TIME;
}

static void copy_series(struct ctr_snapshot *copy, const struct ctr_snapshot *snapshot,
                        struct part part)
{
    const struct ctr_origin *origin = NULL, *copied = NULL;
    const struct ctr_origin *earlier = part.since ? part.since->snapshot.origins : NULL;

    ctr_each_series(series, snapshot) {
        struct ctr_series draft = *series;

        if (part.gauges && series->kind != CTR_KIND_GAUGE)
            continue;
        if (series->origin != origin) {
            origin = series->origin;
            bool wanted = (!part.live || origin->state == CTR_STATE_LIVE) &&
                          (!part.since || has_known_start(origin, &earlier, part.since->time));

            copied = wanted ? must(ctr_snapshot_add_origin(copy, origin)) : NULL;
        }
        draft.origin = copied;
        if (copied)
            must(ctr_snapshot_add_series(copy, &draft));
    }
}

/* A count falls only where a file was replaced by another of its name. */
static void subtract(struct ctr_snapshot *after, struct ctr_snapshot *before)
{
    must_succeed(ctr_snapshot_subtract(after, before));
    ctr_each_series(series, after)
        if (series->kind == CTR_KIND_GAUGE || series->reading.value < 0)
            series->origin = NULL;
    ctr_snapshot_drop(after);
}

struct frame *frame_between(const struct sample *now, struct sample *before, bool with_ended)
{
    struct frame *frame = allocate(1, sizeof(*frame));

    frame->time = now->time;
    frame->monotonic = now->monotonic;
    copy_series(&frame->present, &now->snapshot, (struct part){.live = !with_ended});
    if (!before)
        return frame;
    frame->covered = now->monotonic - before->monotonic;
    copy_series(&frame->increases, &now->snapshot, (struct part){.since = before});
    copy_series(&frame->start, &before->snapshot, (struct part){!with_ended, .gauges = true});
    subtract(&frame->increases, &before->snapshot);
    return frame;
}

static void remember(struct window *window, const struct ctr_snapshot *values, int64_t monotonic)
{
    struct step step = {.monotonic = monotonic};

    copy_series(&step.totals, &window->totals, (struct part){0});
    copy_series(&step.gauges, values, (struct part){.gauges = true});
    APPEND(&window->past, step);
}

/* The newest step that is no later than start, or the oldest of all. Forgets earlier ones. */
static struct step *step_at(struct window *window, int64_t start)
{
    struct step *past = window->past.items;

    while (window->past.count > 1 && past[1].monotonic <= start) {
        ctr_snapshot_release(&past[0].totals);
        ctr_snapshot_release(&past[0].gauges);
        memmove(past, past + 1, --window->past.count * sizeof(*past));
    }
    return past;
}

void window_advance(struct window *window, struct frame *frame, int64_t length)
{
    int64_t now = frame->monotonic, leeway = frame->covered / 2;

    if (!window->past.count)
        remember(window, &frame->start, now - frame->covered);
    struct step *start = step_at(window, now - length + leeway);

    /* The totals move to a new snapshot, since merging in place never gives memory back. */
    copy_series(&frame->increases, &window->totals, (struct part){0});
    must_succeed(ctr_snapshot_merge(&frame->increases, CTR_BY_PROGRAM_AND_USER));
    ctr_snapshot_release(&window->totals);
    copy_series(&window->totals, &frame->increases, (struct part){0});
    subtract(&frame->increases, &start->totals);
    ctr_snapshot_release(&frame->start);
    copy_series(&frame->start, &start->gauges, (struct part){0});
    frame->covered = now - start->monotonic;
    if (now - window->past.items[window->past.count - 1].monotonic + leeway >=
        length / WINDOW_STEPS)
        remember(window, &frame->present, now);
}
