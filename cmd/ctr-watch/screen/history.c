/* Keeps each row's points in a ring, and starts the rings off with what countd has seen. */
#include "ctr-watch/screen/history.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/names.h"
#include "common/query/client.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A series is idle after this many frames with no change: fewer would make the list flicker. */
#define IDLE_FRAMES 10

/* At most this many values are asked of countd, at one a second, so that start-up stays quick. */
#define RECALLED_VALUES 20000

static int compare_tracks(const void *a, const void *b)
{
    const struct track *first = a, *second = b;
    int order = strcmp(first->name, second->name);

    if (!order)
        order = strcmp(first->program, second->program);
    return order ? order : (int)first->kind - (int)second->kind;
}

static struct track *add_track(struct history *history, const struct track *key)
{
    struct track *track = allocate(1, sizeof(*track));

    track->program = must(strdup(key->program));
    track->name = must(strdup(key->name));
    track->kind = key->kind;
    track->seen = history->frames - HISTORY_POINTS;
    track->active = history->frames - IDLE_FRAMES;
    track->next = history->tracks;
    history->tracks = track;
    must(tsearch(track, &history->index, compare_tracks));
    return track;
}

static struct track *track_of(struct history *history, const struct row *row)
{
    struct text program = {0}, name = {0};

    text_add(&program, "");
    text_add_printable(&program, row->series->origin->program);
    text_add_name(&name, row->series, row->statistic);
    struct track key = {program.data, name.data, row->series->kind};
    struct track **found = tfind(&key, &history->index, compare_tracks);
    struct track *track = found ? *found : add_track(history, &key);

    text_release(&program);
    text_release(&name);
    return track;
}

/* Frees the tracks that were last seen before a frame. */
static void forget_tracks(struct history *history, int64_t before)
{
    for (struct track **link = &history->tracks, *track; (track = *link);) {
        if (track->seen >= before) {
            link = &track->next;
            continue;
        }
        *link = track->next;
        tdelete(track, &history->index, compare_tracks);
        free(track->program);
        free(track->name);
        free(track);
    }
}

static size_t slot(int64_t frame)
{
    return (size_t)((frame % HISTORY_POINTS + HISTORY_POINTS) % HISTORY_POINTS);
}

/* A statistic such as p99 is that of the increase: over a whole life it would hardly move. */
static float point_of(const struct row *row)
{
    const struct ctr_reading *reading =
        row->series->kind == CTR_KIND_GAUGE ? row->present : row->increase;
    struct cell rate = row_rate(row);
    ctr_value value;

    if (rate.type != CELL_EMPTY && row->series->kind != CTR_KIND_GAUGE)
        return (float)rate.real;
    return reading && ctr_statistic_get(row->statistic, reading, &value) ? (float)value : NAN;
}

static bool is_active(const struct row *row)
{
    if (row->series->kind == CTR_KIND_GAUGE)
        return row->movement.integer;
    return row->increase && row->increase->value;
}

static void start_point(struct history *history, int64_t time)
{
    history->times[slot(++history->frames)] = time;
}

void history_add(struct history *history, struct frame *frame)
{
    if (frame->covered)
        start_point(history, frame->time);
    for (size_t i = 0; i < frame->rows.count; i++) {
        struct row *row = &frame->rows.items[i];
        struct track *track = row->track = track_of(history, row);

        while (track->seen < history->frames)
            track->points[slot(++track->seen)] = NAN;
        if (frame->covered)
            track->points[slot(track->seen)] = point_of(row);
        if (is_active(row))
            track->active = track->seen;
    }
    forget_tracks(history, history->frames - HISTORY_POINTS);
}

void history_points(const struct history *history, const struct track *track, float *points,
                    int count)
{
    for (int i = 0; i < count; i++)
        points[i] = track->points[slot(history->frames - count + 1 + i)];
}

int64_t history_reach(const struct history *history, int count)
{
    int64_t first = MAX(1, history->frames - count + 1);

    return MAX(0, history->times[slot(history->frames)] - history->times[slot(first)]);
}

bool history_is_idle(const struct history *history, const struct track *track)
{
    return history->frames - track->active >= IDLE_FRAMES;
}

void history_release(struct history *history)
{
    forget_tracks(history, INT64_MAX);
    *history = (struct history){0};
}

struct recall {
    struct history *history;
    const struct watch *watch;
    struct sample before;
    bool begun;
    int64_t clock; /* the sum of the times between countd's samples */
};

/* Adds a frame as so many points, the last at its own time. One with no rates leaves blanks. */
static void add_points(struct history *history, struct frame *frame, int64_t count,
                       int64_t interval)
{
    int64_t end = frame->time;

    while (count--) {
        frame->time = end - count * interval;
        if (frame->covered)
            history_add(history, frame);
        else
            start_point(history, frame->time);
    }
}

/* countd's interval need not be ours: its samples are passed over, or repeated, to fit. */
static void recall_sample(void *context, struct ctr_snapshot *totals, int64_t elapsed, bool gap)
{
    struct recall *recall = context;
    int64_t interval = recall->watch->interval;
    int64_t covered = recall->clock + elapsed - recall->before.monotonic;
    bool first = !recall->begun, blank = first || (gap && elapsed >= 2 * interval);

    recall->clock += elapsed;
    if (!first && covered + elapsed / 2 < interval)
        return;
    struct sample now = {*totals, totals->time, recall->clock};

    *totals = (struct ctr_snapshot){0};
    must_succeed(ctr_snapshot_merge(&now.snapshot, CTR_BY_PROGRAM_AND_USER));
    struct frame *frame = frame_between(&now, blank ? NULL : &recall->before, true);

    frame_make_rows(frame, &recall->watch->request.filter.selectors);
    add_points(recall->history, frame, MIN((covered + interval / 2) / interval, HISTORY_POINTS),
               interval);
    frame_free(frame);
    ctr_snapshot_release(&recall->before.snapshot);
    recall->begun = true;
    recall->before = now;
}

void history_recall(struct history *history, const struct watch *watch)
{
    int64_t affordable = RECALLED_VALUES / (int64_t)(watch->frame->rows.count + 1) * SECOND;
    struct recall recall = {history, watch};
    struct ctr_error error;

    /* countd's history is by program, which is more than one process's. */
    if (!watch_may_ask_countd(watch) || watch->request.pids.count || affordable < watch->interval)
        return;
    int64_t window = MIN(affordable, HISTORY_POINTS * watch->interval);
    int result = client_history(&watch->request, window, recall_sample, &recall, &error);

    if (result && result != -ENOENT)
        warning("%s", error.text);
    ctr_snapshot_release(&recall.before.snapshot);
}
