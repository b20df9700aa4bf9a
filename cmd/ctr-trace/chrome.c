/*
 * Writes a bare array, the one form that still opens if we are killed. Its times are microseconds
 * in floating point, so they need a near zero. Perfetto drops what comes before that, and a span
 * may have started before we did, so it is a day before our start.
 */
#include "chrome.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/json.h"
#include "form.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MAX_INTERVALS 4096

/* A process, or one of its threads. */
struct track {
    uint64_t arena;
    int32_t pid, tid; /* tid is 0 for a process */

    /* A process: what places its clock on ours, and how far it was off the wall clock lately. */
    bool placed;
    int64_t offset, latest_offset;

    /* A thread: its outermost spans so far, in order. */
    struct interval {
        int64_t start, end;
        const void *timer;
    } * items;
    size_t count, capacity;
};

static void *tracks;
static int64_t time_zero, overlap_count;

static int compare_tracks(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct track, placed));
}

static void name_process(struct text *text, const struct event *event)
{
    text_printf(text, ",\n{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": %d", event->pid);
    text_add(text, ", \"args\": {\"name\": ");
    text_add_json(text, event->origin->program);
    text_add(text, "}}");
}

static struct track *add_track(struct text *text, const struct event *event, struct track key)
{
    struct track *track = allocate(1, sizeof *track);

    *track = key;
    must(tsearch(track, &tracks, compare_tracks));
    if (!key.tid)
        name_process(text, event);
    return track;
}

static struct track *find_track(struct text *text, const struct event *event, int32_t tid)
{
    static struct track *latest[2]; /* thread, and process */
    struct track *track = latest[!tid];

    if (track && track->tid == tid && track->pid == event->pid && track->arena == event->arena)
        return track;
    struct track key = {event->arena, event->pid, tid};
    struct track **found = tfind(&key, &tracks, compare_tracks);

    return latest[!tid] = found ? *found : add_track(text, event, key);
}

/* One offset serves a process's every span, so that they nest exactly as they did. */
static int64_t place(struct track *process, const struct event *event)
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
 * A span that started in a gap closed here will be taken to overlap. That is least likely between
 * two spans of one timer, so the others are closed only if need be.
 */
static void join_older_intervals(struct track *thread, bool of_any_timer)
{
    size_t last = 0;

    for (size_t i = 1; i < thread->count; i++) {
        struct interval next = thread->items[i];

        if (i < thread->count / 2 && (of_any_timer || next.timer == thread->items[last].timer))
            thread->items[last].end = next.end;
        else
            thread->items[++last] = next;
    }
    thread->count = last + 1;
}

/* Spans come as they end, so one nests unless it starts within an earlier outermost one. */
static bool nests(struct track *thread, struct interval span)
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

static void describe(struct text *text, const char *phase, const struct event *event)
{
    json_add_text(text, "ph", phase);
    json_add_text(text, "name", event->name);
    json_add_text(text, "cat", event_kind(event));
    json_add_value(text, "pid", event->pid);
    json_add_value(text, "tid", event->tid);
}

static void fill_duration(struct text *text, const struct event *event)
{
    add_microseconds(text, event->duration);
}

static void add_complete(struct text *text, const struct event *event, int64_t start)
{
    struct form *form = form_for(event);

    if (!form->text.length) {
        describe(&form->text, "X", event);
        json_add_key(&form->text, "dur");
        form_add_blank(form, fill_duration);
        text_add_char(&form->text, '}');
    }
    open_object(text, start);
    form_fill_in(text, form, event);
}

static void add_half(struct text *text, const char *phase, const struct event *event, int64_t time)
{
    open_object(text, time);
    describe(text, phase, event);
    json_add_value(text, "id", overlap_count);
    text_add_char(text, '}');
}

void chrome_add(struct text *text, const struct event *event)
{
    int64_t start = place(find_track(text, event, 0), event);
    int64_t end = start + event->duration;

    if (!event->timer) {
        open_object(text, start);
        describe(text, "i", event);
        text_add(text, ", \"s\": \"p\"}");
    } else if (nests(find_track(text, event, event->tid),
                     (struct interval){start, end, event->timer})) {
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
    time_zero = wall_clock() - 24 * 3600 * SECOND;
    text_add(text,
             "[{\"ph\": \"M\", \"name\": \"ctr-trace\", \"pid\": 0, \"args\": {\"version\": 1");
    json_add_time(text, "time", time_zero);
    text_add(text, "}}");
}

void chrome_end(struct text *text)
{
    text_add(text, "\n]\n");
}
