/* Keeps time, and chooses where a frame's numbers come from: the arenas, or countd. */
#include "ctr-watch/watch.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "snapshot/merge.h"

#include <errno.h>

/* Arenas are held from one sample to the next, for what a process counts just before it exits. */
static void read_arenas(struct watch *watch, struct ctr_snapshot *snapshot)
{
    gather_before(&watch->request, &watch->held, snapshot);
    ctr_snapshot_filter(snapshot, &watch->request.filter);
    ctr_snapshot_sort(snapshot);
}

static struct frame *sample_frame(struct watch *watch)
{
    struct sample now = {.time = wall_clock(), .monotonic = monotonic_clock()};

    if (watch->request.daemon)
        query_present(&watch->request, &now.snapshot);
    else
        read_arenas(watch, &now.snapshot);
    struct frame *frame = frame_between(&now, watch->frame ? &watch->sample : NULL,
                                        request_wants_ended(&watch->request));

    if (!watch->frame)
        warn_unpublished(&now.snapshot);
    ctr_snapshot_release(&watch->sample.snapshot);
    watch->sample = now;
    return frame;
}

bool watch_may_ask_countd(const struct watch *watch)
{
    return !watch->request.direct && !watch->request.paths.count;
}

/* Puts countd's increases in place of the frame's own, if it has any. */
static void ask_countd(const struct watch *watch, struct frame *frame)
{
    const struct request *request = &watch->request;
    struct ctr_snapshot answer = {0}, start = {0};
    struct ctr_error error;
    int result = query_countd_window(
        request, request->period.window ? request->period.window : watch->interval, &answer, &start,
        &error);

    /* Once begun, a watch outlives countd: it has kept a window of its own. */
    if (result && !watch->frame)
        die_of_window(request, result, &error);
    if (result && result != -ENOENT)
        warning("%s: reading the arenas instead", error.text);
    if (request->period.window && !watch->frame)
        warn_window_missed(answer.window, request->period.window);
    if (result || answer.window <= 0) {
        ctr_snapshot_release(&answer);
        ctr_snapshot_release(&start);
        return;
    }
    ctr_snapshot_release(&frame->increases);
    ctr_snapshot_release(&frame->start);
    frame->start = start;
    ctr_snapshot_filter(&answer, &request->filter);
    frame->increases = answer;
    frame->covered = answer.window;
}

static struct frame *take_frame(struct watch *watch)
{
    const struct request *request = &watch->request;
    struct frame *frame = sample_frame(watch);

    frame->windowed = request->period.window;
    if (request->period.window && frame->covered)
        window_advance(&watch->window, frame, request->period.window);
    if ((request->period.window || request->daemon) && watch_may_ask_countd(watch))
        ask_countd(watch, frame);
    return frame;
}

void watch_step(struct watch *watch)
{
    struct frame *frame = take_frame(watch);

    frame_make_rows(frame, &watch->request.filter.selectors);
    frame_free(watch->frame);
    watch->frame = frame;
    watch->shown += frame->covered > 0;
    watch->matched |= frame->rows.count > 0;
    /* After a pause or a stop, keep time from now rather than catch up. */
    if (frame->monotonic - watch->due > watch->interval / 2 || !watch->due)
        watch->due = frame->monotonic;
    watch->due += watch->interval;
}

bool watch_is_over(const struct watch *watch)
{
    return watch->count && watch->shown >= watch->count;
}
