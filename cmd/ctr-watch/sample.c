/* Takes increases arena by arena, before they are added up, so that no restart shows as a fall. */
#include "ctr-watch/sample.h"

#include "common/clock.h"
#include "common/message.h"
#include "read/merge.h"

#include <string.h>

/* A window keeps about this many totals to start from, however long it is. */
#define WINDOW_STEPS 60

/* An arena is stamped a moment before it can be seen. */
#define PUBLISHING_TIME (100 * MILLISECOND)

typedef bool origin_test(const struct ctr_origin *origin, const struct sample *before);

static bool is_live(const struct ctr_origin *origin, const struct sample *before)
{
    (void)before;
    return origin->state == CTR_STATE_LIVE;
}

/* An old arena that only now comes into view would put its whole life into one interval. */
static bool has_known_start(const struct ctr_origin *origin, const struct sample *before)
{
    ctr_each_origin(earlier, &before->snapshot)
        if (earlier->pid == origin->pid && !strcmp(earlier->arena, origin->arena) &&
            !strcmp(earlier->program, origin->program))
            return true;
    return origin->started >= before->time - PUBLISHING_TIME;
}

/* Adds the series of the origins that pass a test, or of all if that is NULL. */
static void copy_series(struct ctr_snapshot *copy, const struct ctr_snapshot *snapshot,
                        origin_test *wanted, const struct sample *before)
{
    const struct ctr_origin *origin = NULL, *copied = NULL;

    ctr_each_series(series, snapshot) {
        struct ctr_series draft = *series;

        if (series->origin != origin) {
            origin = series->origin;
            copied = !wanted || wanted(origin, before) ? must(ctr_snapshot_add_origin(copy, origin))
                                                       : NULL;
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
    copy_series(&frame->present, &now->snapshot, with_ended ? NULL : is_live, NULL);
    if (!before)
        return frame;
    frame->covered = now->monotonic - before->monotonic;
    copy_series(&frame->increases, &now->snapshot, has_known_start, before);
    subtract(&frame->increases, &before->snapshot);
    return frame;
}

static void remember_totals(struct window *window, int64_t monotonic)
{
    struct sample sample = {.monotonic = monotonic};

    copy_series(&sample.snapshot, &window->totals, NULL, NULL);
    APPEND(&window->past, sample);
}

/* The newest totals that are no later than start, or the oldest of all. Forgets earlier ones. */
static struct sample *totals_at(struct window *window, int64_t start)
{
    struct sample *past = window->past.items;

    while (window->past.count > 1 && past[1].monotonic <= start) {
        ctr_snapshot_release(&past[0].snapshot);
        memmove(past, past + 1, --window->past.count * sizeof(*past));
    }
    return past;
}

void window_advance(struct window *window, struct frame *frame, int64_t length)
{
    int64_t now = frame->monotonic, leeway = frame->covered / 2;

    if (!window->past.count)
        remember_totals(window, now - frame->covered);
    struct sample *start = totals_at(window, now - length + leeway);

    /* The totals move to a new snapshot, since merging in place never gives memory back. */
    copy_series(&frame->increases, &window->totals, NULL, NULL);
    must_succeed(ctr_snapshot_merge(&frame->increases, CTR_BY_PROGRAM));
    ctr_snapshot_release(&window->totals);
    copy_series(&window->totals, &frame->increases, NULL, NULL);
    subtract(&frame->increases, &start->snapshot);
    frame->covered = now - start->monotonic;
    if (now - window->past.items[window->past.count - 1].monotonic + leeway >=
        length / WINDOW_STEPS)
        remember_totals(window, now);
}
