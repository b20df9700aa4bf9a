/* Works out increases and totals from the lanes. */
#include "query/report.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "query/access.h"
#include "snapshot/merge.h"
#include "store/program.h"

#include <stdlib.h>

/* One program's part of an answer. Origins are added when they are first needed. */
struct report {
    const struct view *view;
    const struct program_view *program;
    struct ctr_snapshot *snapshot;
    struct ctr_pool scratch;
    struct ctr_origin *whole, **lanes;
    enum ctr_state state; /* of the whole */
};

/* A series' readings from several lanes, added up. */
struct total {
    struct ctr_reading reading;
    bool exists;
};

/* That of a lane's arena, or of the program as a whole if lane is NULL. */
static struct ctr_origin *origin_of(struct report *report, const struct lane *lane)
{
    const struct program *program = report->program->program;
    struct ctr_origin **origin = lane ? &report->lanes[lane->index] : &report->whole;
    struct ctr_origin draft = {.source = program->key.source,
                               .program = program->key.name,
                               .uid = program->account->uid,
                               .series_count = (int64_t)program->series.count,
                               .state = report->state};

    if (*origin)
        return *origin;
    if (lane) {
        draft.arena = lane->occupant.name;
        draft.pid = lane->occupant.pid;
        draft.started = lane->occupant.started;
        draft.series_count = (int64_t)lane->bound.count;
        draft.state = lane->state;
    }
    return *origin = must(ctr_snapshot_add_origin(report->snapshot, &draft));
}

static void add_series(struct report *report, const struct lane *lane, const struct series *series,
                       struct ctr_reading reading)
{
    struct ctr_series draft = series->definition;

    draft.origin = origin_of(report, lane);
    draft.reading = reading;
    must(ctr_snapshot_add_series(report->snapshot, &draft));
}

static void add_up(struct report *report, struct total *total, struct ctr_reading reading)
{
    if (total->exists) {
        must_succeed(ctr_reading_add(&report->scratch, &total->reading, &reading));
        return;
    }
    if (reading.distribution)
        reading.distribution = must(ctr_distribution_copy(&report->scratch, reading.distribution));
    *total = (struct total){reading, true};
}

/* whole_arena says that the increase is all that the lane's latest arena has counted. */
static struct ctr_reading increase(struct report *report, const struct track_reading *after,
                                   const struct track_reading *before, bool whole_arena)
{
    struct ctr_distribution *rest;

    if (!after->reading.distribution)
        return (struct ctr_reading){
            .value = ctr_value_subtract(after->reading.value, before->reading.value)};
    rest = must(
        ctr_distribution_subtract(&report->scratch, &after->distribution, &before->distribution));
    if (whole_arena)
        use_arena_extremes(rest, after);
    return (struct ctr_reading){ctr_distribution_count(rest), rest};
}

/* Adds the row of the track's arena, if it gets one. What ended arenas counted goes to ended. */
static bool window_track(struct report *report, const struct track *track, struct total *ended)
{
    const struct query *query = report->view->query;
    const struct lane *lane = track->lane;
    bool has_row = track->bound && (lane->state == CTR_STATE_LIVE || query->request.arenas.count);
    struct track_reading now, then, base;

    track_read(track, cell_now, NULL, &now);
    if (track->is_gauge) {
        if (has_row)
            add_series(report, lane, track->series, now.reading);
        else if (query->request.all)
            add_up(report, ended, now.reading);
        return has_row;
    }
    track_read(track, cell_past, report->program->past, &then);
    track_read(track, cell_base, NULL, &base);
    bool whole_arena = then.reading.value == base.reading.value;

    if (!has_row) {
        add_up(report, ended, increase(report, &now, &then, whole_arena));
    } else if (lane->since <= report->view->sample) {
        add_series(report, lane, track->series, increase(report, &now, &then, whole_arena));
    } else {
        add_series(report, lane, track->series, increase(report, &now, &base, true));
        if (!query->request.arenas.count && base.reading.value > then.reading.value)
            add_up(report, ended, increase(report, &base, &then, false));
    }
    return has_row;
}

/* A series that only ended arenas had, and that did not rise, is shown to those who ask for it. */
static void window_series(struct report *report, const struct series *series)
{
    const struct query *query = report->view->query;
    bool sought = query->request.all || (query->request.filter.selectors.count);
    struct total ended = {0};
    bool has_row = false;

    for (const struct track *track = series->tracks; track; track = track->next)
        if (view_covers(report->view, track))
            has_row |= window_track(report, track, &ended);
    if (ended.exists && (ended.reading.value || (sought && !has_row)))
        add_series(report, NULL, series, ended.reading);
}

static void total_track(struct report *report, const struct track *track, struct total *total)
{
    const struct view *view = report->view;
    int64_t sample = view->sample ? view->sample : INT64_MAX;
    struct track_reading then, base;

    track_read(track, view->sample ? cell_past : cell_now, report->program->past, &then);
    if (view->query->request.arenas.count && sample < track->lane->since)
        return;
    if (sample < track->born && !then.reading.value)
        return;
    if (track->is_gauge && !then.present && !request_wants_ended(&view->query->request))
        return;
    if (track->is_gauge || !view->query->request.arenas.count) {
        add_up(report, total, then.reading);
    } else {
        track_read(track, cell_base, NULL, &base);
        add_up(report, total, increase(report, &then, &base, true));
    }
}

static void total_series(struct report *report, const struct series *series)
{
    struct total total = {0};

    for (const struct track *track = series->tracks; track; track = track->next)
        if (view_covers(report->view, track))
            total_track(report, track, &total);
    if (total.exists)
        add_series(report, NULL, series, total.reading);
}

static bool covers_mark(const struct report *report, const struct mark *mark)
{
    const struct query *query = report->view->query;

    if (!query->request.arenas.count)
        return true;
    each_item(lane, report->program->program->lanes)
        if (lane->occupant.started == mark->started && query_covers_lane(query, lane))
            return true;
    return false;
}

static void add_marks(struct report *report, int64_t first, int64_t last)
{
    each_item(mark, report->program->program->marks) {
        struct ctr_mark_entry draft = {.text = mark.text, .time = mark.time, .pid = mark.pid};

        if (mark.sample >= first && mark.sample <= last && covers_mark(report, &mark)) {
            draft.origin = origin_of(report, NULL);
            must(ctr_snapshot_add_mark(report->snapshot, &draft));
        }
    }
}

static void report_program(struct report report, bool totals, int64_t first_mark)
{
    const struct program *program = report.program->program;

    report.state = totals && program_end(program) == STILL_LIVE ? CTR_STATE_LIVE : CTR_STATE_EXITED;
    report.lanes = allocate(program->lanes.count, sizeof(*report.lanes));
    each_item(series, report.program->series) {
        (totals ? total_series : window_series)(&report, series);
        ctr_pool_release(&report.scratch);
    }
    add_marks(&report, first_mark, totals && report.view->sample ? report.view->sample : INT64_MAX);
    free(report.lanes);
}

static void report_view(const struct view *view, bool totals, int64_t first_mark,
                        struct ctr_snapshot *snapshot)
{
    for (size_t i = 0; i < view->account_count; i++)
        each_item(program, view->accounts[i].programs)
            report_program((struct report){view, &program, snapshot}, totals, first_mark);
}

void report_window(const struct view *view, struct ctr_snapshot *snapshot)
{
    report_view(view, false, view->sample + 1, snapshot);
}

void report_totals(const struct view *view, int64_t first_mark, struct ctr_snapshot *snapshot)
{
    report_view(view, true, first_mark, snapshot);
    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
}
