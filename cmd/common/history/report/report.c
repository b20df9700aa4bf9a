/* Puts an answer together from its parts, and walks the steps of a history. */
#include "common/history/report/report.h"

#include "common/history/report/gauges.h"
#include "common/history/report/losses.h"
#include "common/history/report/rows.h"
#include "common/history/report/steps.h"
#include "common/history/store/tiers.h"
#include "common/request/losses.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* What reading a series' history adds to the work, as bytes. */
enum { WORK_OF_A_CHUNK = 1024, WORK_OF_A_DISTRIBUTION = 32 * WORK_OF_A_CHUNK };

/* How many moments a trend is taken from: in one range, and in all that a request has. */
enum { TREND_MOMENTS = 240, MOST_TREND_MOMENTS = 960 };

struct report_steps {
    struct range_search search;
    struct selection selection;

    /* A deploy is often marked by a program of its own, so marks are not only the selection's. */
    struct query marks_query;
    struct selection every_program;

    struct sample_range range;
    int64_t step;           /* or 0, for every sample */
    struct range_edges cut; /* those that are left, if the range is cut evenly */
    struct ctr_row_order order;
    struct range_edge previous; /* its sample is 0 at first */
};

/* A gauge's extremes and a timer's slowest spans may take a chunk of every block. */
static size_t work_of_series(const struct series *series, const struct request *request)
{
    size_t blocks = series->program->account->programs_stream->blocks.count + 1;

    if (series->spans && request->filter.slowest)
        return blocks * WORK_OF_A_DISTRIBUTION;
    if (ctr_has_distribution(series->definition.kind))
        return WORK_OF_A_DISTRIBUTION;
    if (series->definition.kind == CTR_KIND_GAUGE)
        return blocks * WORK_OF_A_CHUNK;
    return WORK_OF_A_CHUNK;
}

size_t report_work(const struct ledger_view *view, const struct query *query, size_t limit)
{
    const struct request *request = &query->request;
    struct selection selection;
    size_t bytes = 0;

    each_item(account, view->ledger->accounts)
        each_item(program, account->programs)
            if (viewer_may_see_program(&query->viewer, program))
                bytes += program->weight;
    bool reads_the_past = request->type == REQUEST_INCREASE || request->earlier.count ||
                          period_is_moment(&request->period);

    if (bytes > limit || !reads_the_past)
        return bytes;
    selection_open(&selection, view->ledger, query);
    each_pointer(selected, selection.programs)
        each_item(series, selected->series)
            bytes += (1 + request->earlier.count + (request->trends ? TREND_MOMENTS : 0)) *
                     work_of_series(series, request);
    selection_close(&selection);
    return bytes;
}

/* Whether ctr-put may be what writes to it. Its lasting arena may have gone with a reboot. */
static bool may_be_a_script(const struct program *program)
{
    each_item(instance, program->instances)
        if (instance->lasting)
            return true;
    return !program->instances.count;
}

static void note_scripts(const struct selection *selection, struct ctr_snapshot *marks)
{
    each_pointer(selected, selection->programs) {
        if (!may_be_a_script(selected->program))
            continue;
        ctr_each_origin(origin, marks)
            if (!strcmp(origin->program, selected->program->key.name))
                origin->lasting = true;
    }
}

static void list_every_programs_marks(struct report_steps *report, bool with_processes,
                                      struct report_span span, struct ctr_snapshot *marks)
{
    report->marks_query.request.processes = with_processes;
    report_marks(&report->every_program, report->search.past, span, marks);
    note_scripts(&report->every_program, marks);
}

static int resolve_times(struct report_steps *report, struct period *period,
                         struct ctr_error *error)
{
    struct ctr_snapshot marks = {0};

    if (period_needs_marks(period))
        list_every_programs_marks(report, false, (struct report_span){0, NOW}, &marks);
    int result = period_resolve(period, report->search.view.now.wall, &marks, error);

    ctr_snapshot_release(&marks);
    return result;
}

/* As a sample would have, if one were taken now. */
static int64_t weight_of_present(const struct ledger_view *view)
{
    int64_t elapsed = view->now.clock - timeline_newest(&view->ledger->store.timeline).clock;

    return MAX(0, MIN(elapsed, view->interval)) / MILLISECOND;
}

static void add_increase(const struct range_search *search, const struct selection *selection,
                         const struct sample_range *range, struct ctr_snapshot *increase)
{
    struct report_span span = {
        .after = range->start.sample,
        .through = range->end.sample,
        .wants_extremes = selection->query->request.by_program,
        .wants_absent = search->period.since || search->period.until ||
                        request_describes_levels(&selection->query->request),
        .present_weight = weight_of_present(&search->view),
        .since = range->start.moment.wall,
        .until = range->end.moment.wall,
        .hung_among = selection->query->request.for_verdict ? &range->resolution : NULL,
        .until_clock = range->end.moment.clock,
    };

    report_increases(selection, search->past, span, increase);
}

static void add_totals(const struct range_search *search, const struct selection *selection,
                       const struct range_edge *edge, unsigned kinds, struct ctr_snapshot *totals)
{
    report_totals(selection, search->past,
                  (struct report_span){.through = edge->sample, .kinds = kinds}, totals);
    totals->time = edge->moment.wall;
}

static void add_present(const struct range_search *search, const struct selection *selection,
                        struct ctr_snapshot *present)
{
    report_present(selection, search->past, present);
    present->time = search->view.now.wall;
}

/* A history has its series in its steps. Only slowest spans are kept by no step. */
static void add_span(const struct range_search *search, const struct selection *selection,
                     const struct sample_range *range, struct answer *answer)
{
    const struct request *request = &selection->query->request;
    struct report_span span = {range->start.sample, range->end.sample,
                               .kinds = 1U << CTR_KIND_TIMER, .since = range->start.moment.wall,
                               .until = range->end.moment.wall};

    answer->windowed = true;
    answer->increase.since = answer->coverage.since;
    answer->increase.time = answer->coverage.until;
    answer->increase.window = answer->coverage.length;
    if (request->type == REQUEST_HISTORY) {
        if (request->filter.slowest)
            report_increases(selection, search->past, span, &answer->increase);
        return;
    }
    add_increase(search, selection, range, &answer->increase);
    if (request->ends) {
        add_totals(search, selection, &range->start, 0, &answer->start);
        add_totals(search, selection, &range->end, 0, &answer->present);
    } else if (request->rates) {
        add_totals(search, selection, &range->start, 1U << CTR_KIND_GAUGE, &answer->start);
    }
    if (request->with_present)
        add_present(search, selection, &answer->present);
}

static int answer_range(const struct range_search *search, const struct selection *selection,
                        struct sample_range *range, struct answer *answer, struct ctr_error *error)
{
    const struct request *request = &selection->query->request;
    int result = range_find(search, selection, range, error);

    if (result)
        return result;
    answer->coverage = range_coverage(search, range);
    if (request->type == REQUEST_PRESENT)
        add_present(search, selection, &answer->present);
    else if (request->type == REQUEST_TOTALS)
        add_totals(search, selection, &range->end, 0, &answer->present);
    else
        add_span(search, selection, range, answer);
    struct ctr_snapshot *values = answer_values(answer);

    range_warn_of_edges(search, range, values);
    list_ledger_losses(selection, range, values);
    drop_unrelated_losses(values, request);
    selection_list_absent(selection, values, &answer->absent);
    answer->absent.time = answer->absent.series_count ? values->time : 0;
    return 0;
}

static int answer_earlier_ranges(struct range_search search, const struct selection *selection,
                                 struct answer *answer, struct ctr_error *error)
{
    struct period period = search.period;

    each_item(distance, selection->query->request.earlier) {
        struct sample_range range;

        search.period = period_earlier(&period, search.view.now.wall, distance, answer->windowed);
        APPEND(&answer->earlier, (struct answer){0});
        struct answer *earlier = &answer->earlier.items[answer->earlier.count - 1];
        int result = answer_range(&search, selection, &range, earlier, error);

        if (result && !selection->query->request.for_verdict)
            return result;
        if (result) {
            earlier->windowed = answer->windowed;
            answer_values(earlier)->time = answer->coverage.until;
            must_succeed(ctr_snapshot_add_loss(
                answer_values(earlier), &(struct ctr_loss){CTR_LOSS_OTHER, .detail = error->text}));
        }
    }
    return 0;
}

static void add_trend_moment(const struct report_steps *report, struct range_edge edge,
                             struct answer *answer)
{
    struct answer moment = {.coverage.until = edge.moment.wall};

    add_totals(&report->search, &report->selection, &edge, 1U << CTR_KIND_GAUGE, &moment.present);
    APPEND(&answer->earlier, moment);
}

/* The moments are evenly spread, oldest first, over the range and all the earlier ones. */
static void add_trend_moments(const struct report_steps *report, struct answer *answer)
{
    const struct sample_range *range = &report->range;
    int64_t length = answer->coverage.length, reach = 0, previous = 0;

    each_item(distance, report->search.query->request.earlier)
        reach = MAX(reach, distance);
    int64_t step = MAX(length / TREND_MOMENTS, (length + reach) / MOST_TREND_MOMENTS) + 1;

    for (int64_t ago = length + reach; ago > 0; ago -= step) {
        int64_t sample = sample_by_wall(&range->resolution, answer->coverage.until - ago);

        if (sample <= previous || sample >= range->end.sample)
            continue;
        add_trend_moment(
            report, (struct range_edge){sample, sample_moment(&range->resolution, sample)}, answer);
        previous = sample;
    }
    add_trend_moment(report, range->end, answer);
}

static bool is_cut_evenly(const struct period *period)
{
    return period->steps && !period->step && !period->round_steps;
}

static void plan_steps(struct report_steps *report, struct answer *answer)
{
    const struct period *period = &report->search.period;
    struct sample_range before = report->range;

    if (is_cut_evenly(period)) {
        report->step = MAX(1, answer->coverage.length / period->steps);
        cut_evenly(&report->cut, &report->range, period);
        before.start = report->cut.items[report->cut.count - 1];
        before.end = report->range.start;
        if (before.start.sample < before.end.sample)
            list_ledger_losses(&report->selection, &before, &answer->increase);
    } else if (period->steps && !period->step) {
        report->step = round_step(answer->coverage.length, period->steps);
    } else {
        report->step = period->step;
    }
    answer->coverage.step = report->step;
}

static int answer_selection(struct report_steps *report, struct answer *answer,
                            struct ctr_error *error)
{
    const struct range_search *search = &report->search;
    const struct request *request = &search->query->request;
    const struct sample_range *range = &report->range;

    if (request->type == REQUEST_MARKS) {
        report_marks(&report->selection, search->past, (struct report_span){0, NOW},
                     &answer->marks);
        answer->marks.time = search->view.now.wall;
        return 0;
    }
    int result = answer_range(search, &report->selection, &report->range, answer, error);

    if (result)
        return result;
    if (request->marks) {
        struct report_span span = {range->start.sample, range->end.sample};

        list_every_programs_marks(report, request->processes, span, &answer->marks);
        answer->marks.time = answer->coverage.until;
    }
    if (request->type == REQUEST_HISTORY)
        plan_steps(report, answer);
    result = answer_earlier_ranges(*search, &report->selection, answer, error);
    if (!result && request->trends && request->type == REQUEST_INCREASE)
        add_trend_moments(report, answer);
    return result;
}

int report_answer(const struct ledger_view *view, struct query *query, struct answer *answer,
                  struct report_steps **steps, struct ctr_error *error)
{
    struct report_steps *report = allocate(1, sizeof(*report));

    report->search = (struct range_search){*view, query, past_open(&view->ledger->store.archive)};
    selection_open(&report->selection, view->ledger, query);
    bool goes_by_mark = period_needs_marks(&query->request.period);

    report->marks_query = (struct query){query->viewer, {.type = REQUEST_MARKS}};
    if (goes_by_mark || query->request.marks)
        selection_open(&report->every_program, view->ledger, &report->marks_query);
    int result = resolve_times(report, &query->request.period, error);

    report->search.period = query->request.period;
    if (!result)
        result = answer_selection(report, answer, error);
    if (!result && goes_by_mark && query->request.type != REQUEST_MARKS)
        list_lost_marks(&report->every_program, &report->range, answer_values(answer));
    if (result || query->request.type != REQUEST_HISTORY) {
        report_steps_close(report);
        return result;
    }
    *steps = report;
    return 0;
}

/* A history of whole samples that reaches the present ends at the last of them. */
static bool ends_with_the_present(const struct report_steps *steps)
{
    const struct range_edge *end = &steps->range.end;

    if (end->sample != NOW || end->moment.clock == steps->previous.moment.clock)
        return false;
    return steps->search.period.since || steps->step;
}

/* Its sample is 0 after the last. */
static struct range_edge next_edge(struct report_steps *steps)
{
    const struct sample_range *range = &steps->range;
    int64_t sample = range->start.sample;

    if (is_cut_evenly(&steps->search.period))
        return steps->cut.count ? steps->cut.items[--steps->cut.count] : (struct range_edge){0};
    if (steps->previous.sample == NOW)
        return (struct range_edge){0};
    if (steps->previous.sample)
        sample = range_next_sample(range, steps->previous.sample, steps->step);
    if (sample)
        return (struct range_edge){sample, sample_moment(&range->resolution, sample)};
    return ends_with_the_present(steps) ? range->end : (struct range_edge){0};
}

bool report_next_step(struct report_steps *steps, struct history_sample *sample)
{
    struct range_edge previous = steps->previous, edge = next_edge(steps);
    bool is_merged =
        previous.sample && (steps->step || request_describes_levels(&steps->search.query->request));
    struct report_span span = {
        .after = previous.sample ? previous.sample : edge.sample - 1,
        .through = edge.sample,
        .wants_extremes = is_merged,
        .wants_absent = is_merged,
        .lends_text = true,
        .order = &steps->order,
        .present_weight = weight_of_present(&steps->search.view),
    };

    assert(!sample->totals.series_count);
    if (!edge.sample)
        return false;
    report_totals(&steps->selection, steps->search.past, span, &sample->totals);
    sample->totals.time = edge.moment.wall;
    sample->elapsed = previous.sample ? MAX(1, edge.moment.clock - previous.moment.clock) : 0;
    sample->gap = previous.sample && is_gap_between(previous.moment, edge.moment);
    steps->previous = edge;
    return true;
}

size_t report_step_width(const struct report_steps *steps)
{
    size_t series = 0;

    if (!steps)
        return 0;
    each_pointer(selected, steps->selection.programs)
        series += selected->series.count;
    return series;
}

void report_steps_close(struct report_steps *steps)
{
    if (!steps)
        return;
    selection_close(&steps->selection);
    selection_close(&steps->every_program);
    past_close(steps->search.past);
    free(steps->cut.items);
    free(steps->order.items);
    free(steps);
}
