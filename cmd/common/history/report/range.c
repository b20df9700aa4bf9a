/* Finds a range's edges among the samples that the tiers have left. */
#include "common/history/report/range.h"

#include "common/base/clock.h"
#include "common/base/numbers.h"
#include "common/base/times.h"
#include "common/history/ledger/share.h"

#include <errno.h>
#include <sys/param.h>

/* An edge may move by this part of the range's length, or of a moment's age, with no warning. */
enum { TOLERATED_PART = 20 };

static struct range_edge edge_at(const struct resolution *resolution, int64_t sample, int64_t asked)
{
    return (struct range_edge){sample, sample_moment(resolution, sample), asked};
}

static struct range_edge oldest_edge(const struct resolution *resolution, int64_t asked)
{
    return edge_at(resolution, sample_after(resolution, 0), asked);
}

/* Its sample is 0 if the time is before history. */
static struct range_edge edge_by_wall(const struct range_search *search,
                                      const struct resolution *resolution, int64_t time)
{
    if (!time || time >= search->view.now.wall)
        return (struct range_edge){NOW, search->view.now, search->view.is_saved ? time : 0};
    int64_t sample = sample_by_wall(resolution, time);

    return sample ? edge_at(resolution, sample, time) : (struct range_edge){.asked = time};
}

/*
 * A window that ends now starts at the last sample that is old enough, or else at the oldest. But
 * if a gap makes that half as long again, and the sample after the gap covers half, it starts
 * there; though not for a verdict, which would then miss what was counted in the gap.
 */
static struct range_edge window_start(const struct range_search *search,
                                      const struct resolution *resolution, int64_t window)
{
    int64_t now = search->view.now.clock;
    int64_t sample = sample_by_clock(resolution, now - window);

    if (!sample)
        return oldest_edge(resolution, 0);
    struct range_edge start = edge_at(resolution, sample, 0);
    int64_t following = sample_after(resolution, sample);

    if (!following || search->query->request.for_verdict ||
        now - start.moment.clock - window <= window / 2)
        return start;
    struct range_edge next = edge_at(resolution, following, 0);

    if (is_gap_between(start.moment, next.moment) && now - next.moment.clock >= window / 2)
        return next;
    return start;
}

static int fail_outside(const struct range_search *search, const struct resolution *resolution,
                        int64_t time, struct ctr_error *error)
{
    char asked[NUMBER_SIZE], oldest[NUMBER_SIZE], now[NUMBER_SIZE];

    return ctr_fail(error, ERANGE, "%s is outside countd's history, which runs from %s to %s",
                    format_time(asked, time),
                    format_time(oldest, oldest_edge(resolution, 0).moment.wall),
                    format_time(now, search->view.now.wall));
}

static int fail_one_sample(const struct range_search *search, const struct sample_range *range,
                           struct ctr_error *error)
{
    int64_t next = sample_after(&range->resolution, range->start.sample);
    char first[NUMBER_SIZE], second[NUMBER_SIZE];

    return ctr_fail(error, ERANGE,
                    "the range lies between two of countd's samples, those of %s and %s",
                    format_time(first, range->start.moment.wall),
                    format_time(second, next ? sample_moment(&range->resolution, next).wall
                                             : search->view.now.wall));
}

static int find_moment(const struct range_search *search, struct sample_range *range,
                       struct ctr_error *error)
{
    const struct period *period = &search->period;
    const struct resolution *resolution = &range->resolution;

    if (period->ago)
        range->end = window_start(search, resolution, period->ago);
    else
        range->end = edge_by_wall(search, resolution, period->at);
    range->start = range->end;
    return range->end.sample ? 0 : fail_outside(search, resolution, period->at, error);
}

/* With no range, an increase is over a second, and a history is all that there is. */
static int64_t window_of(const struct range_search *search)
{
    if (!period_is_span(&search->period) && search->query->request.type == REQUEST_INCREASE)
        return SECOND;
    return search->period.window;
}

static int find_span(const struct range_search *search, struct sample_range *range,
                     struct ctr_error *error)
{
    const struct resolution *resolution = &range->resolution;
    const struct period *period = &search->period;

    range->end = edge_by_wall(search, resolution, period->until);
    if (period->since)
        range->start = edge_by_wall(search, resolution, period->since);
    else if (window_of(search))
        range->start = window_start(search, resolution, window_of(search));
    else
        range->start = oldest_edge(resolution, 0);
    if (!range->start.sample)
        range->start = oldest_edge(resolution, period->since);

    if (range->start.sample == NOW)
        return fail_outside(search, resolution, period->since, error);
    if (!range->end.sample)
        return fail_outside(search, resolution, period->until, error);
    if (range->end.sample <= range->start.sample)
        return fail_one_sample(search, range, error);
    return 0;
}

static bool is_of_a_moment(const struct range_search *search)
{
    enum request_type type = search->query->request.type;

    return type == REQUEST_PRESENT || type == REQUEST_TOTALS;
}

static int find_edges(const struct range_search *search, struct sample_range *range,
                      struct ctr_error *error)
{
    if (is_of_a_moment(search))
        return find_moment(search, range, error);
    return find_span(search, range, error);
}

static bool reads_shares(const struct query *query)
{
    const struct request *request = &query->request;

    return query_names_arenas(query) ||
           (request->type == REQUEST_INCREASE && !request->by_program && !request->ends);
}

/* The sample after which a share of the instance last changed, or -1. */
static int64_t last_change(const struct selected_program *selected, const struct instance *instance)
{
    int64_t last = -1;

    each_item(series, selected->series) {
        const struct tally *tally = share_tally(instance, series);

        if (tally && tally->changed_after > last)
            last = tally->changed_after;
    }
    return last;
}

/*
 * Single processes' history is shorter than their programs'. It limits the range only if it would
 * be read: not for a process that started after the edges, nor for one that has run alone.
 */
static bool limit_to_shares(const struct selection *selection, struct sample_range *range)
{
    bool is_history = selection->query->request.type == REQUEST_HISTORY;
    int64_t latest = range->end.sample == NOW && !is_history ? range->start.sample : NOW;
    int64_t earliest = selection->query->request.period.before.steps ? 0 : range->start.sample;
    struct resolution limited = range->resolution;
    bool is_read = false;

    each_pointer(selected, selection->programs) {
        const struct stream *stream = selected->program->account->processes_stream;

        if (stream->left[0] <= earliest)
            continue;
        each_item(instance, selected->instances) {
            int64_t changed_after = last_change(selected, instance);

            resolution_limit(&limited, stream, changed_after);
            is_read |= instance->began_after < latest && changed_after >= earliest;
        }
    }
    if (is_read)
        range->resolution = limited;
    return is_read;
}

int range_find(const struct range_search *search, const struct selection *selection,
               struct sample_range *range, struct ctr_error *error)
{
    range->resolution = resolution_of(&selection->ledger->store.timeline, search->past);
    each_pointer(selected, selection->programs)
        if (selected->series.count)
            resolution_limit(&range->resolution, selected->program->account->programs_stream,
                             MAX_SAMPLE);
    int result = selection_check_pids(selection, error);

    if (!result)
        result = find_edges(search, range, error);
    if (!result && reads_shares(search->query) && limit_to_shares(selection, range))
        result = find_edges(search, range, error);
    return result;
}

struct coverage range_coverage(const struct range_search *search, const struct sample_range *range)
{
    const struct period *period = &search->period;
    struct moment start = range->start.moment, end = range->end.moment;
    struct coverage coverage = {
        .since = start.wall,
        .until = end.wall,
        .history_begins = oldest_edge(&range->resolution, 0).moment.wall,
        .interval = search->view.interval,
    };

    if (is_of_a_moment(search))
        return coverage;
    if (range->end.sample == NOW)
        end.unsampled = timeline_newest(range->resolution.timeline).unsampled;
    coverage.length = MAX(1, end.clock - start.clock);
    coverage.unsampled = end.unsampled - start.unsampled;
    coverage.asked = window_of(search);
    if (period->since)
        coverage.asked = (range->end.asked ? range->end.asked : end.wall) - period->since;
    return coverage;
}

/* Going back by less than an interval is how any edge is found, and is not worth a word. */
static void warn_of_edge(const struct range_search *search, const struct range_edge *edge,
                         const char *what, int64_t length, struct ctr_snapshot *snapshot)
{
    int64_t moved = edge->asked - edge->moment.wall, tolerated = length / TOLERATED_PART;
    char asked[NUMBER_SIZE], found[NUMBER_SIZE];

    if (!edge->asked)
        return;
    format_time(asked, edge->asked);
    format_time(found, edge->moment.wall);
    if (-moved > tolerated && edge->asked != edge->moment.due)
        must_succeed(
            ctr_snapshot_warn(snapshot, "countd's history starts at %s, not at %s", found, asked));
    else if (moved > tolerated && moved > search->view.interval + search->view.interval / 2)
        must_succeed(ctr_snapshot_warn(snapshot, "countd has no sample near %s, so %s at %s", asked,
                                       what, found));
}

void range_warn_of_edges(const struct range_search *search, const struct sample_range *range,
                         struct ctr_snapshot *snapshot)
{
    int64_t from = range->start.asked ? range->start.asked : range->start.moment.wall;
    int64_t to = range->end.asked ? range->end.asked : range->end.moment.wall;

    if (is_of_a_moment(search)) {
        warn_of_edge(search, &range->end, "these are the totals", search->view.now.wall - to,
                     snapshot);
        return;
    }
    warn_of_edge(search, &range->start, "the range starts", to - from, snapshot);
    warn_of_edge(search, &range->end, "the range ends", to - from, snapshot);
}

int64_t range_next_sample(const struct sample_range *range, int64_t previous, int64_t step)
{
    const struct resolution *resolution = &range->resolution;
    int64_t next = sample_after(resolution, previous);

    if (!next || next > range->end.sample)
        return 0;
    if (!step)
        return next;
    if (step > MAX_CLOCK)
        step = MAX_CLOCK;
    struct moment moment = sample_moment(resolution, next);
    int64_t step_end = (moment.due + step - 1) / step * step;

    if (step >= DAY)
        step_end = next_local_multiple(moment.due - 1, step);

    /* The present is in this step, and the line for that ends it. */
    if (range->end.sample == NOW && step_end - moment.wall > range->end.moment.clock - moment.clock)
        return 0;
    int64_t last = sample_by_wall(resolution, step_end);
    /* If the wall clock was set back, the step's end has come twice. This is the first time. */
    int64_t limit = sample_by_clock(resolution, moment.clock + MAX(step, step_end - moment.due));

    if (limit > range->end.sample)
        limit = sample_at_or_before(resolution, range->end.sample);
    if (last > limit)
        last = limit;
    return last > next ? last : next;
}
