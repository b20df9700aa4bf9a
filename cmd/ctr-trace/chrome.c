/*
 * Writes the Trace Event format as a bare array, which viewers still open if it is cut short.
 *
 * Its times are microseconds in floating point, so they are counted from a recent moment, lest they
 * lose digits. Perfetto drops events from before that moment, and a span may have started before we
 * did; so the moment is a day before our start.
 */
#include "ctr-trace/print.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/json.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MAX_INTERVALS 4096

struct span_extent {
    int64_t start, end;
    const struct ctr_series *timer;
};

/* A process, or one of its threads. */
struct chrome_track {
    uint64_t arena;
    int32_t pid, tid; /* tid is 0 for a process */

    /*
     * A process times spans by a clock of its own. offset is what we add to that to get the wall
     * clock's time, and latest_offset the difference that its latest span showed.
     */
    bool placed;
    int64_t offset, latest_offset;

    /* A thread: its outermost spans so far, in order. */
    struct span_extent *items;
    size_t count, capacity;
};

static void *tracks;
static int64_t time_zero, overlap_count;

static int compare_tracks(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct chrome_track, placed));
}

static void name_process(struct text *text, const struct trace_event *event)
{
    text_printf(text, ",\n{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": %d", event->pid);
    text_add(text, ", \"args\": {\"name\": ");
    text_add_json(text, event->origin->program);
    text_add(text, "}}");
}

static struct chrome_track *add_track(struct text *text, const struct trace_event *event,
                                      struct chrome_track key)
{
    struct chrome_track *track = allocate(1, sizeof *track);

    *track = key;
    must(tsearch(track, &tracks, compare_tracks));
    if (!key.tid)
        name_process(text, event);
    return track;
}

static struct chrome_track *find_track(struct text *text, const struct trace_event *event,
                                       int32_t tid)
{
    static struct chrome_track *latest_thread, *latest_process;
    struct chrome_track **latest = tid ? &latest_thread : &latest_process;
    struct chrome_track *track = *latest;

    if (track && track->tid == tid && track->pid == event->pid && track->arena == event->arena)
        return track;
    struct chrome_track key = {event->arena, event->pid, tid};
    struct chrome_track **found = tfind(&key, &tracks, compare_tracks);

    *latest = found ? *found : add_track(text, event, key);
    return *latest;
}

/*
 * An event's start, as the file gives it. One offset serves all of a process's spans, so that they
 * nest exactly as they did; it changes only if the wall clock is stepped.
 */
static int64_t start_of(struct chrome_track *process, const struct trace_event *event)
{
    if (!event->timer)
        return event->time - time_zero + (process->offset - process->latest_offset);
    process->latest_offset = event->time - event->start;
    if (!process->placed || llabs(process->latest_offset - process->offset) > SECOND)
        process->offset = process->latest_offset;
    process->placed = true;
    return event->start + process->offset - time_zero;
}

/*
 * Bounds the memory of a thread's outermost spans, by joining neighbours in the older half. A later
 * span that turns out to have started between two that were joined is wrongly taken to overlap.
 * That is least likely between spans of one timer, so others are joined only if that is not enough.
 */
static void join_older_intervals(struct chrome_track *thread, bool of_any_timer)
{
    size_t last = 0;

    for (size_t i = 1; i < thread->count; i++) {
        struct span_extent next = thread->items[i];

        if (i < thread->count / 2 && (of_any_timer || next.timer == thread->items[last].timer))
            thread->items[last].end = next.end;
        else
            thread->items[++last] = next;
    }
    thread->count = last + 1;
}

/* Spans come as they end, so one nests unless it starts within an earlier outermost one. */
static bool nests(struct chrome_track *thread, struct span_extent span)
{
    size_t count = thread->count;

    if (count && span.end < thread->items[count - 1].end)
        return false;
    while (count && thread->items[count - 1].start >= span.start)
        count--;
    if (count && thread->items[count - 1].end > span.start)
        return false;
    thread->count = count;
    if (thread->count == MAX_INTERVALS)
        join_older_intervals(thread, false);
    if (count == MAX_INTERVALS && thread->count > MAX_INTERVALS * 3 / 4)
        join_older_intervals(thread, true);
    APPEND(thread, span);
    return true;
}

static void add_microseconds(struct text *text, int64_t nanoseconds)
{
    uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    char fraction[] = {'.', '0' + size / 100 % 10, '0' + size / 10 % 10, '0' + size % 10};

    if (nanoseconds < 0)
        text_add_char(text, '-');
    text_add_value(text, size / 1000);
    text_add_bytes(text, fraction, sizeof fraction);
}

/* The time comes first: some releases of Perfetto give up on an escape while they look for it. */
static void open_object(struct text *text, int64_t time)
{
    static const char opening[] = ",\n{\"ts\": ";

    text_add_bytes(text, opening, sizeof opening - 1);
    add_microseconds(text, time);
}

static void describe(struct text *text, const char *phase, const struct trace_event *event)
{
    json_add_text(text, "ph", phase);
    json_add_text(text, "name", event->name);
    json_add_text(text, "cat", event_kind(event));
    json_add_value(text, "pid", event->pid);
    json_add_value(text, "tid", event->tid);
}

static void fill_duration(struct text *text, const struct trace_event *event)
{
    add_microseconds(text, event->duration);
}

static void add_complete(struct text *text, const struct trace_event *event, int64_t start)
{
    struct line_template *template = template_for(event);

    if (!template->text.length) {
        describe(&template->text, "X", event);
        json_add_key(&template->text, "dur");
        template_add_blank(template, fill_duration);
        text_add_char(&template->text, '}');
    }
    open_object(text, start);
    template_fill_in(text, template, event);
}

static void add_half(struct text *text, const char *phase, const struct trace_event *event,
                     int64_t time)
{
    open_object(text, time);
    describe(text, phase, event);
    json_add_value(text, "id", overlap_count);
    text_add_char(text, '}');
}

void chrome_add(struct text *text, const struct trace_event *event)
{
    int64_t start = start_of(find_track(text, event, 0), event);
    int64_t end = start + event->duration;

    if (!event->timer) {
        open_object(text, start);
        describe(text, "i", event);
        text_add(text, ", \"s\": \"p\"}");
    } else if (nests(find_track(text, event, event->tid),
                     (struct span_extent){start, end, event->timer})) {
        add_complete(text, event, start);
    } else {
        /* A viewer drops a complete event that overlaps another, but gives a pair its own row. */
        overlap_count++;
        add_half(text, "b", event, start);
        add_half(text, "e", event, end);
    }
}

void chrome_begin(struct text *text)
{
    time_zero = wall_clock() - DAY;
    text_add(text,
             "[{\"ph\": \"M\", \"name\": \"ctr-trace\", \"pid\": 0, \"args\": {\"version\": 1");
    json_add_time(text, "time", time_zero);
    text_add(text, "}}");
}

void chrome_end(struct text *text)
{
    text_add(text, "\n]\n");
}
