/* Answers queries: the present from the arenas themselves, and the rest from the ledger. */
#include "query/answer.h"

#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/foreign/foreign.h"
#include "query/access.h"
#include "query/report.h"
#include "read/sampler.h"
#include "snapshot/sort.h"

#include <stdlib.h>

/* A program's weight has its names only once, however many arenas are read for them. */
enum { BYTES_A_READING = 64 };

/* The file is checked again once open, since its name may have been given to another. */
static void read_closed_arena(const struct source *source, const struct query *query,
                              struct ctr_snapshot *snapshot)
{
    struct ctr_arena *arena;
    struct ctr_error error;

    if (ctr_arena_open(source->path, &arena, &error) < 0)
        return;
    if (ctr_arena_stat(arena)->st_ino == source->inode)
        ctr_arena_read(arena, &query->request.filter, snapshot, &error);
    ctr_arena_close(arena);
}

static bool is_present(const struct source *source, const struct query *query)
{
    return source->state != SOURCE_BAD && source->state != SOURCE_GONE &&
           (source->state <= SOURCE_LIVE || request_wants_ended(&query->request)) &&
           query_concerns(query, source);
}

int answer_prepare(struct sampler *sampler, struct query *query, size_t *work,
                   struct ctr_error *error)
{
    const struct query unfiltered = {.viewer = query->viewer, .request.foreign = true};
    size_t bytes = 0;

    sampler_refresh(sampler, query);
    each_item(account, sampler->store.ledger.accounts)
        each_item(program, account->programs)
            if (query_covers_program(&unfiltered, program))
                bytes += program->weight;
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            if (is_present(source, query))
                bytes += source->claim ? source->claim->lane->bound.count * BYTES_A_READING
                                       : source->bytes;
    *work = bytes;
    return 0;
}

static void add_present(const struct source *source, const struct query *query,
                        struct ctr_snapshot *snapshot)
{
    const struct ctr_origin *previous = snapshot->last_origin, *added;
    bool ended_too = request_wants_ended(&query->request);
    struct ctr_error error;

    if (source->foreign)
        foreign_read(source->path, snapshot, &error);
    else if (source->feed.arena)
        ctr_arena_read(source->feed.arena, &query->request.filter, snapshot, &error);
    else
        read_closed_arena(source, query, snapshot);
    added = snapshot->last_origin;
    if (added != previous &&
        (added->uid != source->user->uid || (added->state != CTR_STATE_LIVE && !ended_too)))
        ctr_snapshot_retract(snapshot, added);
}

static void answer_present(struct sampler *sampler, const struct query *query,
                           struct ctr_snapshot *snapshot)
{
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            if (is_present(source, query))
                add_present(source, query, snapshot);
    ctr_snapshot_filter(snapshot, &query->request.filter);
    snapshot->time = wall_clock();
}

static void answer_window(struct sampler *sampler, const struct query *query, int64_t window,
                          struct ctr_snapshot *snapshot)
{
    struct view view;
    struct moment now = sampler->refreshed;
    int64_t covered;

    view_open(&view, &sampler->store.ledger, query);
    view_move(&view, view_window_start(&view, now.clock, window));
    report_window(&view, snapshot);
    covered = now.clock - timeline_moment(&view.ledger->timeline, view.sample).clock;
    snapshot->time = now.wall;
    snapshot->window = covered > 0 ? covered : 1;
    view_close(&view);
}

static void answer_totals(struct sampler *sampler, const struct query *query, int64_t ago,
                          struct ctr_snapshot *snapshot)
{
    struct view view;
    struct moment moment = sampler->refreshed;

    view_open(&view, &sampler->store.ledger, query);
    if (ago) {
        view_move(&view, view_window_start(&view, moment.clock, ago));
        moment = timeline_moment(&view.ledger->timeline, view.sample);
    }
    report_totals(&view, 0, snapshot);
    snapshot->time = moment.wall;
    view_close(&view);
}

void answer_snapshot(struct sampler *sampler, const struct query *query,
                     struct ctr_snapshot *snapshot)
{
    const struct period *period = &query->request.period;

    if (query->request.type == REQUEST_PRESENT)
        answer_present(sampler, query, snapshot);
    else if (query->request.type == REQUEST_INCREASE)
        answer_window(sampler, query, period->window ? period->window : SECOND, snapshot);
    else
        answer_totals(sampler, query, period->ago, snapshot);
    ctr_snapshot_sort(snapshot);
}

struct history {
    struct view view;
    int64_t next, last;
    int64_t clock; /* of the sample before, or -1 */
};

struct history *history_open(struct sampler *sampler, const struct query *query)
{
    int64_t window = query->request.period.window;
    struct history *history = allocate(1, sizeof(*history));
    const struct timeline *timeline = &sampler->store.ledger.timeline;
    int64_t now = sampler->refreshed.clock;

    view_open(&history->view, &sampler->store.ledger, query);
    history->next = view_window_start(&history->view, now, window ? window : INT64_MAX);
    history->last = timeline_newest(timeline);
    history->clock = -1;
    return history;
}

bool history_next(struct history *history, struct ctr_snapshot *sample, int64_t *elapsed, bool *gap)
{
    struct view *view = &history->view;
    bool first = history->clock < 0, overtaken;
    struct moment moment;

    if (view->generation != view->ledger->generation) {
        view_close(view);
        view_open(view, view->ledger, view->query);
    }
    overtaken = history->next < view_oldest(view);
    if (overtaken)
        history->next = view_oldest(view);
    if (history->next > history->last)
        return false;
    view_move(view, history->next++);
    report_totals(view, view->sample, sample);
    moment = timeline_moment(&view->ledger->timeline, view->sample);
    sample->time = moment.wall;
    *elapsed = first ? 0 : moment.clock - history->clock;
    *gap = !first && (moment.gap || overtaken);
    history->clock = moment.clock;
    return true;
}

void history_close(struct history *history)
{
    if (history)
        view_close(&history->view);
    free(history);
}

void answer_descriptors(const struct sampler *sampler, struct descriptors *kept)
{
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            if (source->feed.arena)
                APPEND(kept, ctr_arena_fd(source->feed.arena));
}

static int64_t history_reach(const struct ledger *ledger, uid_t uid)
{
    const struct timeline *timeline = &ledger->timeline;
    int64_t oldest = timeline_oldest(timeline);

    each_item(account, ledger->accounts)
        if ((uid == 0 || uid == account->uid) && account_oldest(account) > oldest)
            oldest = account_oldest(account);
    return timeline_now(timeline).clock - timeline_moment(timeline, oldest).clock;
}

void answer_status(struct sampler *sampler, const struct viewer *viewer, struct status *status)
{
    const struct ledger *ledger = &sampler->store.ledger;

    *status = (struct status){.interval = sampler->interval,
                              .size = (int64_t)ledger->ring.capacity * BLOCK_SIZE,
                              .history = history_reach(ledger, viewer->uid),
                              .samples = sampler->samples,
                              .missed = sampler->missed,
                              .stored = !sampler->failed_at};
    each_item(stream, ledger->ring.streams)
        if (stream->blocks.count)
            status->used +=
                (int64_t)stream->blocks.count * BLOCK_SIZE - (BLOCK_ROOM - stream->used);
    each_item(user, sampler->discovery.users) {
        each_item(source, user->sources) {
            if (source->claim && viewer_may_read(viewer, source->access)) {
                status->arenas++;
                status->series += (int64_t)source->claim->lane->bound.count;
            }
        }
    }
}
