/* Reads the present from the arenas, just as a command would, and leaves the past to report/. */
#include "live/live.h"

#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/format/foreign/foreign.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/retire.h"
#include "common/history/ledger/slowest.h"
#include "common/history/store/tiers.h"
#include "read/sampler.h"
#include "snapshot/sort.h"

#include <errno.h>
#include <stdlib.h>

/* A program's weight has its names only once, however many arenas are read for them. */
enum { BYTES_A_READING = 64 };

static bool viewer_may_see_source(const struct viewer *viewer, const struct source *source)
{
    struct access access = source_access(source);

    return viewer_may_read(viewer, access.uid, access.gid, access.mode);
}

/* The program is no test here: it may have changed since the arena was last read. */
static bool concerns(const void *context, const struct source *source)
{
    const struct query *query = context;

    return viewer_may_see_source(&query->viewer, source) &&
           query_wants_arena(query, source_name(source), source->foreign);
}

void live_refresh(struct sampler *sampler, const struct query *query)
{
    const struct request *request = &query->request;
    struct query every_arena = {query->viewer, {.foreign = true}};
    bool reads_all_marks = request->marks || period_needs_marks(&request->period);

    /* The asker reads the live arenas, so only those that have come or gone matter. */
    if (request->only_unseen && request->type == REQUEST_PRESENT)
        sampler_collect(sampler);
    else
        sampler_refresh(sampler, concerns, reads_all_marks ? &every_arena : query);
}

int live_forget(struct sampler *sampler, const struct query *query, bool dry_run, struct text *list,
                struct ctr_error *error)
{
    struct ledger *ledger = &sampler->ledger;
    int result =
        ledger_retire(ledger, query->viewer.uid, &query->request.filter, dry_run, list, error);

    if (store_has_changes(&ledger->store))
        store_commit(&ledger->store);
    return result;
}

void live_sample_pending(struct sampler *sampler)
{
    ledger_store_spans(&sampler->ledger);
    store_sample_pending(&sampler->ledger.store, sampler->read_at.wall);
}

static struct ledger_view live_view(const struct sampler *sampler)
{
    return (struct ledger_view){&sampler->ledger, sampler->read_at, sampler->interval};
}

static bool wants_present(const struct request *request)
{
    return request->type == REQUEST_PRESENT || request->with_present;
}

static bool is_present(const struct source *source, const struct query *query)
{
    return source->state != SOURCE_BAD && source->state != SOURCE_GONE && !source->hidden &&
           (source->state <= SOURCE_LIVE || request_wants_ended(&query->request)) &&
           !(source->listed && query->request.only_unseen) && concerns(query, source);
}

static size_t work_of_reading(const struct source *source)
{
    if (source->claim && !source->intake.is_behind && !source->intake.listing.refused)
        return source->claim->instance->series.count * BYTES_A_READING;
    return source->bytes + source->intake.listing.series.count * BYTES_A_READING;
}

/* The part of a query that the ledger answers, once the arenas have given the present. */
static void leave_out_present(struct query *query)
{
    if (query->request.type == REQUEST_PRESENT)
        return;
    query->request.with_present = false;
    query->request.only_unseen = false;
}

bool live_fits(const struct sampler *sampler, const struct query *query, size_t bytes)
{
    struct ledger_view view = live_view(sampler);
    struct query past = *query;

    leave_out_present(&past);
    size_t work = report_work(&view, &past, bytes);

    if (!wants_present(&query->request))
        return work <= bytes;
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            if (is_present(source, query))
                work += work_of_reading(source);
    return work <= bytes;
}

/* The file is checked again once open, since its name may have been given to another. */
static int read_closed_arena(const struct source *source, const struct query *query,
                             struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct ctr_arena *arena;
    int result = ctr_arena_open(source->path, &arena, error);

    if (result == 0 && ctr_arena_stat(arena)->st_ino == source->inode)
        result = ctr_arena_read(arena, &query->request.filter, snapshot, error);
    ctr_arena_close(arena);
    return result;
}

static void add_source(const struct source *source, const struct query *query,
                       struct ctr_snapshot *snapshot)
{
    const struct ctr_origin *previous = snapshot->last_origin;
    struct ctr_error error;
    int result;

    if (source->foreign)
        result = foreign_read(source->path, snapshot, &error);
    else if (source->intake.arena)
        result = ctr_arena_read(source->intake.arena, &query->request.filter, snapshot, &error);
    else
        result = read_closed_arena(source, query, snapshot, &error);
    if (result == -EMFILE || result == -ENFILE || result == -ENOMEM)
        must_succeed(ctr_snapshot_add_loss(
            snapshot,
            &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = source->path, .detail = error.text}));
    const struct ctr_origin *added = snapshot->last_origin;

    if (added != previous &&
        (added->uid != source->user->uid ||
         (added->state != CTR_STATE_LIVE && !request_wants_ended(&query->request))))
        ctr_snapshot_retract(snapshot, added);
}

static void read_present(const struct discovery *discovery, const struct query *query,
                         struct ctr_snapshot *snapshot)
{
    each_item(user, discovery->users)
        each_item(source, user->sources)
            if (is_present(source, query))
                add_source(source, query, snapshot);
    add_health_of_origins(snapshot, &query->request.filter);
    ctr_snapshot_filter(snapshot, &query->request.filter);
    ctr_snapshot_sort(snapshot);
    snapshot->time = wall_clock();
}

/* Anyone can leave junk in the directory, and that must not spoil the answers that others get. */
static bool is_unread(const struct query *query, const struct source *source)
{
    if (source->state == SOURCE_BAD)
        return source->failure && !source->foreign && source->user->uid == query->viewer.uid;
    if (source->state == SOURCE_LIVE &&
        !ctr_filter_wants_program(&query->request.filter,
                                  source->claim->instance->program->key.name))
        return false;
    return source->state == SOURCE_WAITING || source->intake.is_behind ||
           (source->failure && source->state != SOURCE_GONE);
}

/* Of files that are there now, and have not been read to their end. */
static void list_unread_sources(const struct discovery *discovery, const struct query *query,
                                struct ctr_snapshot *snapshot)
{
    const struct source *first = NULL;
    size_t count = 0;

    each_item(user, discovery->users) {
        each_item(source, user->sources) {
            if (!is_unread(query, source) || !concerns(query, source))
                continue;
            if (!count++)
                first = source;
        }
    }
    if (!first)
        return;
    const char *cause = first->failure ? "see its log" : "it is still reading";
    char *detail =
        count == 1 ? format_text("%s: %s", source_name(first), cause)
                   : format_text("%zu arenas, such as %s: %s", count, source_name(first), cause);

    must_succeed(
        ctr_snapshot_add_loss(snapshot, &(struct ctr_loss){CTR_LOSS_UNREAD, .detail = detail}));
    free(detail);
}

/* What the ledger has of the present, and no arena does. */
static void add_unseen_of_ledger(const struct ledger_view *view, const struct query *query,
                                 struct ctr_snapshot *present)
{
    struct query unseen = {
        query->viewer,
        {.filter = query->request.filter, .foreign = query->request.foreign, .only_unseen = true}};
    struct answer answer = {0};
    struct ctr_error ignored; /* the present has no range to be wrong */

    if (query->request.arenas.count)
        return;
    report_answer(view, &unseen, &answer, NULL, &ignored);
    *present = answer.present;
    answer.present = (struct ctr_snapshot){0};
    answer_release(&answer);
}

int live_answer(const struct sampler *sampler, struct query *query, struct answer *answer,
                struct report_steps **steps, struct ctr_error *error)
{
    struct ledger_view view = live_view(sampler);
    struct request *request = &query->request;

    if (wants_present(request)) {
        add_unseen_of_ledger(&view, query, &answer->present);
        read_present(&sampler->discovery, query, &answer->present);
    }
    if (request->type == REQUEST_PRESENT)
        return 0;
    leave_out_present(query);
    int result = report_answer(&view, query, answer, steps, error);

    if (!result && answer->coverage.until == view.now.wall)
        list_unread_sources(&sampler->discovery, query, answer_values(answer));
    return result;
}

FILE *live_make_store(const struct sampler *sampler, const struct query *query,
                      struct ctr_error *error)
{
    struct ledger_view view = live_view(sampler);

    return report_make_store(&view, query, error);
}

void live_descriptors(const struct sampler *sampler, struct descriptors *kept)
{
    each_item(user, sampler->discovery.users)
        each_item(source, user->sources)
            if (source->intake.arena)
                APPEND(kept, ctr_arena_fd(source->intake.arena));
}

static void describe_tiers(const struct sampler *sampler, uid_t viewer, struct status *status)
{
    const struct store *store = &sampler->ledger.store;
    struct past_reader *past = past_open(&store->archive);
    struct resolution resolution = resolution_of(&store->timeline, past);
    int64_t now = timeline_now(&store->timeline).clock;

    _Static_assert(LENGTH(status->tiers) == TIERS, "the status has each tier");
    each_item(account, sampler->ledger.accounts)
        if (viewer == 0 || viewer == account->uid)
            resolution_limit(&resolution, account->programs_stream, MAX_SAMPLE);
    for (unsigned tier = 0; tier < TIERS; tier++) {
        int64_t oldest = sample_after(&resolution, resolution.left[tier] - 1);

        status->tiers[tier].step = tier_steps[tier] * sampler->interval;
        status->tiers[tier].reach = now - sample_moment(&resolution, oldest).clock;
    }
    status->history = status->tiers[TIERS - 1].reach;
    past_close(past);
}

void live_status(const struct sampler *sampler, const struct viewer *viewer, struct status *status)
{
    const struct store *store = &sampler->ledger.store;
    size_t used = store_used(store), size = store->archive.size;

    *status = (struct status){.interval = sampler->interval,
                              .size = (int64_t)size,
                              .used = (int64_t)(used < size ? used : size),
                              .samples = sampler->samples,
                              .missed = sampler->missed,
                              .memory = (int64_t)sampler_memory(sampler),
                              .memory_limit = (int64_t)sampler->memory,
                              .stored = !sampler->is_failing};
    describe_tiers(sampler, viewer->uid, status);
    each_item(user, sampler->discovery.users) {
        each_item(source, user->sources) {
            if (source->claim && viewer_may_see_source(viewer, source)) {
                status->arenas++;
                status->series += (int64_t)source->claim->instance->series.count;
            }
        }
    }
    each_item(account, sampler->ledger.accounts)
        each_item(program, account->programs)
            if (viewer_may_see_program(viewer, program))
                status->stale += (int64_t)program_stale_count(program);
}
