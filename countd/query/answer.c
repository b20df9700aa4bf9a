/* Answers queries: select series, find the range's samples, report, and warn. */
#include "query/answer.h"

#include "collect/sampler.h"
#include "common/history/ledger/forget.h"
#include "common/history/store/tiers.h"
#include "common/request/losses.h"
#include "query/caveats.h"
#include "query/present.h"
#include "query/report.h"
#include "query/scope.h"
#include "read/sampler.h"

#include <stdlib.h>
#include <unistd.h>

/* Up to this much work, series are selected beforehand, to see what their history adds to it. */
enum { LITTLE_WORK = 2 << 20, FEW_SELECTORS = 8 };

/* What reading a series' history adds to the work, as bytes. */
enum { WORK_OF_A_CHUNK = 1024, WORK_OF_A_DISTRIBUTION = 32 * WORK_OF_A_CHUNK };

/* What is needed to answer from the ledger. */
struct inquiry {
    struct range_search search;
    struct selection selection;
    struct sample_range range;
};

static struct range_search search_for(const struct sampler *sampler, const struct query *query)
{
    return (struct range_search){query, past_open(&sampler->ledger.store.archive), sampler->read_at,
                                 sampler->interval};
}

/* It must be closed, and can be answered, even if this fails. */
static int inquiry_open(struct inquiry *inquiry, const struct sampler *sampler,
                        const struct query *query, struct ctr_error *error)
{
    inquiry->search = search_for(sampler, query);
    selection_open(&inquiry->selection, &sampler->ledger, query);
    return range_find(&inquiry->search, &inquiry->selection, &inquiry->range, error);
}

static void inquiry_close(struct inquiry *inquiry)
{
    selection_close(&inquiry->selection);
    past_close(inquiry->search.past);
}

static void inquiry_warn(const struct inquiry *inquiry, const struct sampler *sampler,
                         struct ctr_snapshot *snapshot)
{
    range_warn_of_edges(&inquiry->search, &inquiry->range, snapshot);
    list_ledger_losses(&inquiry->selection, &inquiry->range, snapshot);
    if (inquiry->range.end.sample == NOW)
        list_unread_sources(&sampler->discovery, inquiry->search.query, snapshot);
}

static bool concerns(const void *query, const struct source *source)
{
    return query_concerns(query, source);
}

static void answer_marks(const struct sampler *sampler, const struct query *query,
                         struct ctr_snapshot *snapshot)
{
    struct report_span span = {0, NOW};
    struct ctr_error error;
    struct inquiry inquiry;

    inquiry_open(&inquiry, sampler, query, &error);
    if (period_is_span(&query->request.period))
        span = (struct report_span){inquiry.range.start.sample, inquiry.range.end.sample};
    report_marks(&inquiry.selection, inquiry.search.past, span, snapshot);
    snapshot->time = inquiry.range.end.moment.wall;
    inquiry_close(&inquiry);
}

static int resolve_times(struct sampler *sampler, struct query *query, struct ctr_error *error)
{
    struct query for_marks = {query->viewer, {.type = REQUEST_MARKS}};
    struct ctr_snapshot marks = {0};
    bool needs_marks = request_needs_marks(&query->request);

    sampler_refresh(sampler, concerns, needs_marks ? &for_marks : query);
    if (needs_marks) {
        sampler_refresh(sampler, concerns, query);
        answer_marks(sampler, &for_marks, &marks);
    }
    int result = request_resolve_times(&query->request, sampler->read_at.wall, &marks, error);

    ctr_snapshot_release(&marks);
    return result;
}

static size_t work_of_ledger(const struct ledger *ledger, const struct viewer *viewer)
{
    size_t bytes = 0;

    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            if (viewer_may_see_program(viewer, program))
                bytes += program->weight;
    return bytes;
}

/*
 * A gauge's extremes take each of its chunks in the range. Any other series takes one at an edge.
 */
static size_t work_of_history(const struct inquiry *inquiry)
{
    size_t bytes = 0;

    each_pointer(selected, inquiry->selection.programs) {
        const struct stream *stream = selected->program->account->programs_stream;
        size_t blocks = stream_find_after(stream, inquiry->range.end.sample) -
                        stream_find_after(stream, inquiry->range.start.sample);

        each_item(series, selected->series) {
            if (series->spans && inquiry->search.query->request.filter.slowest)
                bytes += (blocks + 1) * WORK_OF_A_DISTRIBUTION;
            if (ctr_has_distribution(series->definition.kind))
                bytes += WORK_OF_A_DISTRIBUTION;
            else if (series->definition.kind == CTR_KIND_GAUGE)
                bytes += (blocks + 1) * WORK_OF_A_CHUNK;
            else
                bytes += WORK_OF_A_CHUNK;
        }
    }
    return bytes;
}

static bool is_about_the_past(const struct request *request)
{
    return request->type == REQUEST_INCREASE || request->type == REQUEST_HISTORY ||
           request->period.at || request->period.ago;
}

static bool is_quick_to_select(const struct query *query, size_t work)
{
    const struct ctr_filter *filter = &query->request.filter;

    return work <= LITTLE_WORK &&
           filter->selectors.count + filter->excluded.count + filter->labels.count <= FEW_SELECTORS;
}

int answer_prepare(struct sampler *sampler, struct query *query, size_t *work,
                   struct ctr_error *error)
{
    int result = resolve_times(sampler, query, error);

    *work = work_of_ledger(&sampler->ledger, &query->viewer);
    if (query->request.type == REQUEST_PRESENT)
        *work += present_work(&sampler->discovery, query);
    if (result < 0 || !is_about_the_past(&query->request))
        return result;
    if (!is_quick_to_select(query, *work)) {
        struct range_search search = search_for(sampler, query);
        bool is_valid = range_is_surely_valid(&search, &sampler->ledger);

        past_close(search.past);
        if (is_valid)
            return 0;
    }
    struct inquiry inquiry;

    result = inquiry_open(&inquiry, sampler, query, error);
    *work += work_of_history(&inquiry);
    inquiry_close(&inquiry);
    return result;
}

static void answer_from_ledger(const struct sampler *sampler, const struct query *query,
                               struct ctr_snapshot *snapshot)
{
    const struct request *request = &query->request;
    struct ctr_error error;
    struct inquiry inquiry;

    inquiry_open(&inquiry, sampler, query, &error);
    const struct range_edge *start = &inquiry.range.start, *end = &inquiry.range.end;

    if (request->type == REQUEST_INCREASE) {
        struct report_span span = {
            .after = start->sample,
            .through = end->sample,
            .wants_extremes = request->by_program,
            .wants_absent = request->period.since || request->period.until,
            .since = start->moment.wall,
            .until = end->moment.wall,
        };
        int64_t covered = end->moment.clock - start->moment.clock;

        report_increases(&inquiry.selection, inquiry.search.past, span, snapshot);
        snapshot->since = start->moment.wall;
        snapshot->window = covered > 0 ? covered : 1;
    } else {
        report_totals(&inquiry.selection, inquiry.search.past, (struct report_span){0, end->sample},
                      snapshot);
    }
    snapshot->time = end->moment.wall;
    inquiry_warn(&inquiry, sampler, snapshot);
    drop_unrelated_losses(snapshot, request);
    inquiry_close(&inquiry);
}

void answer_snapshot(struct sampler *sampler, const struct query *query,
                     struct ctr_snapshot *snapshot)
{
    if (query->request.type == REQUEST_PRESENT)
        report_present(&sampler->discovery, query, snapshot);
    else if (query->request.type == REQUEST_MARKS)
        answer_marks(sampler, query, snapshot);
    else
        answer_from_ledger(sampler, query, snapshot);
}

struct history {
    const struct sampler *sampler;
    struct inquiry inquiry;
    int64_t last;           /* the newest sample when it was opened; no later one gets a line */
    bool is_frozen;         /* in a forked worker, where the ledger never changes */
    bool ends_live;         /* a line for the present follows */
    struct range_edge line; /* the one before; its sample is 0 at first */
};

struct history *history_open(struct sampler *sampler, const struct query *query)
{
    const struct period *period = &query->request.period;
    struct history *history = allocate(1, sizeof(*history));
    struct ctr_error error;

    history->sampler = sampler;
    history->is_frozen = sampler->pid != getpid();
    inquiry_open(&history->inquiry, sampler, query, &error);
    history->last = archive_newest(&sampler->ledger.store.archive);
    history->ends_live =
        history->inquiry.range.end.sample == NOW && (period->since || period->step);
    return history;
}

/* A slow client's history is sent between samples, which change the ledger and age its blocks. */
static void catch_up(struct history *history)
{
    struct inquiry *inquiry = &history->inquiry;
    const struct ledger *ledger = inquiry->selection.ledger;

    if (inquiry->selection.generation != ledger->generation) {
        selection_close(&inquiry->selection);
        selection_open(&inquiry->selection, ledger, inquiry->search.query);
    }
    if (inquiry->range.sealed != ledger->store.archive.head.before) {
        struct sample_range aged;
        struct ctr_error error;

        range_find(&inquiry->search, &inquiry->selection, &aged, &error);
        inquiry->range.resolution = aged.resolution;
        inquiry->range.sealed = aged.sealed;
    }
}

/* Its sample is 0 after the last line. */
static struct range_edge next_line(const struct history *history)
{
    const struct sample_range *range = &history->inquiry.range;
    int64_t step = history->inquiry.search.query->request.period.step;
    int64_t sample = range->start.sample;

    if (history->line.sample == NOW)
        return (struct range_edge){0};
    if (history->line.sample)
        sample = range_next_sample(range, history->line.sample, step);
    else
        sample = sample_after(&range->resolution, sample - 1);
    if (sample && sample <= history->last)
        return (struct range_edge){sample, sample_moment(&range->resolution, sample)};
    if (!history->ends_live)
        return (struct range_edge){0};
    struct moment now = history->sampler->read_at;

    now.unsampled = timeline_newest(range->resolution.timeline).unsampled;
    return (struct range_edge){NOW, now};
}

bool history_next(struct history *history, struct ctr_snapshot *sample, int64_t *elapsed, bool *gap)
{
    struct inquiry *inquiry = &history->inquiry;
    struct range_edge previous = history->line;

    catch_up(history);
    struct range_edge line = next_line(history);
    bool has_step = inquiry->search.query->request.period.step && previous.sample;
    struct report_span span = {previous.sample ? previous.sample : line.sample - 1, line.sample,
                               has_step, has_step, history->is_frozen};

    if (!line.sample)
        return false;
    report_totals(&inquiry->selection, inquiry->search.past, span, sample);
    sample->time = line.moment.wall;
    history->line = line;
    *elapsed = 0;
    *gap = false;
    if (!previous.sample) {
        inquiry_warn(inquiry, history->sampler, sample);
        return true;
    }
    *elapsed =
        line.moment.clock > previous.moment.clock ? line.moment.clock - previous.moment.clock : 1;
    *gap = is_gap_between(previous.moment, line.moment) ||
           previous.sample < inquiry->range.resolution.left[TIERS - 1];
    return true;
}

void history_close(struct history *history)
{
    if (history)
        inquiry_close(&history->inquiry);
    free(history);
}

void answer_descriptors(const struct sampler *sampler, struct descriptors *kept)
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

void answer_status(struct sampler *sampler, const struct viewer *viewer, struct status *status)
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
            if (source->claim && viewer_may_read(viewer, source_access(source))) {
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
