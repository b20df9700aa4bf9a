/*
 * Reads series at a span's edges. The sums and differences are libcounter/snapshot's, the same that
 * the commands use on arenas that they read directly.
 */
#include "common/history/report/rows.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"
#include "common/history/report/gauges.h"
#include "common/history/report/hung.h"
#include "snapshot/merge.h"

#include <sys/param.h>

/* Totals come with this many of each program's marks. */
enum { MARKS_WITH_TOTALS = 256 };

/* Readings added up. A zeroed one has had none. */
struct reading_sum {
    struct ctr_reading reading;
    bool exists;
};

static void add_row(struct program_draft *draft, const struct ctr_origin *origin,
                    const struct series *series, struct ctr_reading reading)
{
    struct ctr_snapshot *snapshot = draft->snapshot;
    struct ctr_series row = series->definition;

    row.origin = origin;
    row.reading = reading;
    if (draft->is_increase && draft->query->request.filter.slowest && row.kind == CTR_KIND_TIMER)
        draft_add_slowest(draft, series, origin, &row.reading);
    /* The steps of a history are subtracted from each other, so their rows must stay the same. */
    if (reading.distribution && draft->query->request.merges_alike && !draft->span.lends_text) {
        draft_add_distribution(draft, &row);
        return;
    }
    if (!draft->span.lends_text || reading.distribution || reading.level) {
        must(ctr_snapshot_add_series(snapshot, &row));
        return;
    }
    snapshot->series = must(ctr_grow(snapshot->series, snapshot->series_count,
                                     &snapshot->series_capacity, sizeof(row)));
    snapshot->series[snapshot->series_count++] = row;
}

/* It lasts until the scratch pool is released. */
static struct ctr_reading reading_of(struct program_draft *draft, const struct series *series,
                                     const struct numbers *numbers)
{
    struct held_reading held;

    fields_to_reading(&series->definition, numbers, &held);
    if (held.reading.distribution)
        held.reading.distribution =
            must(ctr_distribution_copy(&draft->scratch, &held.distribution));
    if (held.reading.level)
        held.reading.level = must(ctr_pool_copy(&draft->scratch, &held.level, sizeof(held.level)));
    return held.reading;
}

/* Of two values, the newer counts. */
static void add_up(struct program_draft *draft, const struct series *series,
                   struct reading_sum *sum, struct ctr_reading more)
{
    if (sum->exists && !series->definition.is_value)
        must_succeed(ctr_reading_add(&draft->scratch, &sum->reading, &more));
    else if (!sum->exists || more.level->set_at >= sum->reading.level->set_at)
        *sum = (struct reading_sum){more, true};
}

static struct ctr_reading read_count(struct program_draft *draft, const struct series *series,
                                     const struct instance *instance, int64_t sample)
{
    struct numbers numbers;

    draft_read_numbers(draft, series, instance, sample, &numbers);
    return reading_of(draft, series, &numbers);
}

static struct ctr_reading read_increase(struct program_draft *draft, const struct series *series,
                                        const struct instance *instance)
{
    struct ctr_reading after = read_count(draft, series, instance, draft->span.through);
    struct ctr_reading before = read_count(draft, series, instance, draft->span.after);

    must_succeed(ctr_reading_subtract(&draft->scratch, &after, &before));
    if (draft->span.hung_among && after.distribution && after.distribution->open > 0 &&
        !after.value)
        find_hung_spans(&(struct timer_history){draft, series, instance}, before.value,
                        (struct ctr_distribution *)after.distribution);
    return after;
}

/* The gauge at the span's end, if it is there. */
static struct reading_sum read_gauge(struct program_draft *draft, const struct series *series,
                                     const struct instance *instance)
{
    struct ctr_level level = {0};
    struct numbers numbers;

    if (draft->span.wants_extremes)
        level = gauge_over_span(draft, series, instance);
    draft_read_numbers(draft, series, instance, draft->span.through, &numbers);
    bool was_there = draft->span.wants_absent && level.has_extremes && !series->definition.is_value;
    struct reading_sum gauge = {reading_of(draft, series, &numbers),
                                numbers_get(&numbers, GAUGE_HOLDERS) || was_there};

    if (level.has_extremes) {
        if (gauge.reading.level)
            level.set_at = gauge.reading.level->set_at;
        gauge.reading.level = must(ctr_pool_copy(&draft->scratch, &level, sizeof(level)));
    }
    return gauge;
}

static void add_gauge(struct program_draft *draft, const struct series *series,
                      const struct instance *instance, struct reading_sum *sum)
{
    struct reading_sum gauge = read_gauge(draft, series, instance);

    if (gauge.exists)
        add_up(draft, series, sum, gauge.reading);
}

static bool had_ended(const struct instance *instance, int64_t sample)
{
    return sample > instance->began_after && !instance_was_live(instance, sample);
}

/* A share stays as it was last read once its instance has ended. */
static void add_ended_gauges(struct program_draft *draft, const struct series *series,
                             struct reading_sum *sum)
{
    each_item(instance, draft->selected->instances) {
        struct numbers numbers;

        if (!had_ended(instance, draft->span.through) || !instance_has_series(instance, series))
            continue;
        share_read(draft->past, instance, series, NOW, &numbers);
        if (numbers_get(&numbers, GAUGE_HOLDERS))
            add_up(draft, series, sum, reading_of(draft, series, &numbers));
    }
}

static struct reading_sum gauge_of_program(struct program_draft *draft, const struct series *series)
{
    struct reading_sum sum = read_gauge(draft, series, NULL);

    if (draft->query->request.all)
        add_ended_gauges(draft, series, &sum);
    return sum;
}

/*
 * A difference of two distributions has its extremes only to their bucket. For the part of it that
 * is from instances which started within the span, their shares have them exactly.
 */
static void sharpen_extremes(struct program_draft *draft, const struct series *series,
                             bool of_ended_only, struct ctr_reading *increase)
{
    struct reading_sum started = {0};

    if (!increase->distribution || !increase->value || draft->span.through != NOW)
        return;
    each_item(instance, draft->selected->instances)
        if (instance->began_after >= draft->span.after && instance_has_series(instance, series) &&
            (!of_ended_only || instance->state != CTR_STATE_LIVE))
            add_up(draft, series, &started, read_count(draft, series, instance, NOW));
    if (!started.exists || started.reading.value > increase->value)
        return;
    struct ctr_reading parts = *increase;
    struct ctr_distribution *sharper =
        must(ctr_distribution_copy(&draft->scratch, increase->distribution));

    must_succeed(ctr_reading_subtract(&draft->scratch, &parts, &started.reading));
    must_succeed(ctr_reading_add(&draft->scratch, &parts, &started.reading));
    sharper->min = parts.distribution->min;
    sharper->max = parts.distribution->max;
    increase->distribution = sharper;
}

/*
 * A series that no live process has, and that did not rise, is shown to those who ask for it. That
 * of a relay which has stopped is shown to all, since it may have risen unseen.
 */
static bool is_sought(const struct program_draft *draft, const struct series *series)
{
    const struct request *request = &draft->query->request;
    bool is_asked_for =
        request->all || request->filter.selectors.count || request->filter.needed.count;

    return (is_asked_for || program_stop(series->program)) &&
           draft->span.through > series->born_after;
}

static void increase_of_program(struct program_draft *draft, const struct series *series)
{
    struct reading_sum sum;

    if (series->definition.kind == CTR_KIND_GAUGE) {
        sum = gauge_of_program(draft, series);
    } else {
        bool is_live = series->live_instances && draft->span.through > series->born_after;

        sum.reading = read_increase(draft, series, NULL);
        sum.exists = sum.reading.value || is_live || is_sought(draft, series);
        sharpen_extremes(draft, series, false, &sum.reading);
    }
    if (sum.exists)
        add_row(draft, draft_whole_origin(draft), series, sum.reading);
}

/* Adds a row for each instance that was live at the end, or was named. Returns their sum. */
static struct reading_sum add_instance_rows(struct program_draft *draft,
                                            const struct series *series)
{
    bool named = query_names_arenas(draft->query);
    int64_t end = draft->span.through;
    struct reading_sum sum = {0};

    if (!series->live_instances && end == NOW && !named)
        return sum;
    for (size_t i = 0; i < draft->selected->instances.count; i++) {
        const struct instance *instance = draft->selected->instances.items[i];
        struct reading_sum row = {.exists = true};

        if (!(named ? end > instance->began_after : instance_was_live(instance, end)) ||
            end <= series->born_after || !instance_has_series(instance, series))
            continue;
        if (series->definition.kind == CTR_KIND_GAUGE)
            row = read_gauge(draft, series, instance);
        else
            row.reading = read_increase(draft, series, instance);
        if (row.exists) {
            add_row(draft, draft_instance_origin(draft, i), series, row.reading);
            add_up(draft, series, &sum, row.reading);
        }
    }
    return sum;
}

/* Whether the ledger has it of its own, and not from an instance. */
static bool is_ledgers(const struct series *series)
{
    return series_is_kept(series) || series_is_health(series);
}

/* What the rows of instances leave of a gauge, such as that of processes no longer known. */
static struct reading_sum rest_of_gauge(struct program_draft *draft, const struct series *series,
                                        const struct reading_sum *rows)
{
    struct reading_sum rest = {0};

    if ((draft->span.through != NOW || is_ledgers(series)) &&
        !(rows->exists && series->definition.is_value)) {
        rest = read_gauge(draft, series, NULL);
        rest.reading.value = ctr_value_subtract(rest.reading.value, rows->reading.value);
        rest.exists &= !rows->exists || rest.reading.value;
    }
    if (draft->query->request.all)
        add_ended_gauges(draft, series, &rest);
    return rest;
}

static void increase_by_arena(struct program_draft *draft, const struct series *series)
{
    struct reading_sum rows = add_instance_rows(draft, series), rest;

    if (query_names_arenas(draft->query))
        return;
    if (series->definition.kind == CTR_KIND_GAUGE) {
        rest = rest_of_gauge(draft, series, &rows);
    } else {
        rest.reading = read_increase(draft, series, NULL);
        if (rows.exists)
            must_succeed(ctr_reading_subtract(&draft->scratch, &rest.reading, &rows.reading));
        if (rows.exists && rest.reading.distribution)
            ((struct ctr_distribution *)rest.reading.distribution)->open = 0;
        rest.exists = rest.reading.value || (!rows.exists && is_sought(draft, series));
        sharpen_extremes(draft, series, true, &rest.reading);
    }
    if (rest.exists)
        add_row(draft, draft_whole_origin(draft), series, rest.reading);
}

static struct reading_sum total_of_instances(struct program_draft *draft,
                                             const struct series *series)
{
    int64_t sample = draft->span.through;
    struct reading_sum sum = {0};

    each_item(instance, draft->selected->instances) {
        if (sample <= instance->began_after || !instance_has_series(instance, series))
            continue;
        if (series->definition.kind == CTR_KIND_GAUGE)
            add_gauge(draft, series, instance, &sum);
        else
            add_up(draft, series, &sum, read_count(draft, series, instance, sample));
    }
    return sum;
}

static void total_of_series(struct program_draft *draft, const struct series *series)
{
    struct reading_sum sum;

    if (query_names_arenas(draft->query))
        sum = total_of_instances(draft, series);
    else if (series->definition.kind == CTR_KIND_GAUGE)
        sum = gauge_of_program(draft, series);
    else
        sum = (struct reading_sum){read_count(draft, series, NULL, draft->span.through), true};
    if (draft->query->for_scraper && series->scrape_offset) {
        struct numbers numbers;

        tally_read(series->scrape_offset, &numbers);
        struct ctr_reading scrape_offset = reading_of(draft, series, &numbers);

        must_succeed(ctr_reading_subtract(&draft->scratch, &sum.reading, &scrape_offset));
    }
    /* What an old arena brought is in the totals from before its series was born. */
    if (sum.exists && (draft->span.through > series->born_after || sum.reading.value))
        add_row(draft, draft_whole_origin(draft), series, sum.reading);
}

static bool is_shown(const struct program_draft *draft, const struct instance *instance)
{
    return instance->state == CTR_STATE_LIVE || request_wants_ended(&draft->query->request);
}

/* Live processes are counted from their origins, so the ledger only has to say if there is none. */
static void present_of_ledger(struct program_draft *draft, const struct series *series)
{
    const struct program *program = series->program;

    if (series == program->health[HEALTH_LIVE] && program_field(program, PROGRAM_LIVE))
        return;
    struct ctr_origin *origin = draft_whole_origin(draft);

    origin->live_processes = 0;
    add_row(draft, origin, series, read_count(draft, series, NULL, NOW));
}

static void present_of_series(struct program_draft *draft, const struct series *series)
{
    if (is_ledgers(series) && !query_names_arenas(draft->query))
        present_of_ledger(draft, series);
    for (size_t i = 0; i < draft->selected->instances.count; i++) {
        const struct instance *instance = draft->selected->instances.items[i];
        struct reading_sum row = {.exists = true};

        if (!is_shown(draft, instance) || !instance_has_series(instance, series))
            continue;
        if (series->definition.kind == CTR_KIND_GAUGE)
            row = read_gauge(draft, series, instance);
        else
            row.reading = read_count(draft, series, instance, NOW);
        if (row.exists)
            add_row(draft, draft_instance_origin(draft, i), series, row.reading);
    }
}

typedef void series_reporter(struct program_draft *draft, const struct series *series);

static void report_programs(const struct selection *selection, struct program_draft common,
                            series_reporter *report_series, size_t most_marks)
{
    const struct query *query = selection->query;

    each_pointer(selected, selection->programs) {
        struct program_draft draft = common;

        draft.query = query;
        draft.selected = selected;
        each_item(series, selected->series) {
            if (draft.span.kinds && !(draft.span.kinds & 1U << series->definition.kind))
                continue;
            if (!draft.is_increase || !series->is_remainder)
                report_series(&draft, series);
            ctr_pool_release(&draft.scratch);
        }
        if (query->for_scraper)
            draft_whole_origin(&draft);
        else if (!draft.span.kinds &&
                 (selected->series.count || query->request.type == REQUEST_MARKS))
            draft_add_marks(&draft, most_marks);
        draft_finish(&draft);
    }
}

void report_increases(const struct selection *selection, struct past_reader *past,
                      struct report_span span, struct ctr_snapshot *snapshot)
{
    const struct query *query = selection->query;
    struct program_draft common = {
        .past = past, .span = span, .is_increase = true, .snapshot = snapshot};
    bool by_program = query->request.by_program || query->request.ends;
    bool from_totals = by_program && !query_names_arenas(query);

    report_programs(selection, common, from_totals ? increase_of_program : increase_by_arena,
                    SIZE_MAX);
    if (by_program)
        must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
    else
        ctr_snapshot_sort(snapshot);
}

void report_totals(const struct selection *selection, struct past_reader *past,
                   struct report_span span, struct ctr_snapshot *snapshot)
{
    struct program_draft common = {.past = past, .span = span, .snapshot = snapshot};

    report_programs(selection, common, total_of_series, span.after ? SIZE_MAX : MARKS_WITH_TOTALS);
    if (span.order)
        ctr_snapshot_sort_again(snapshot, span.order);
    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
}

void report_present(const struct selection *selection, struct past_reader *past,
                    struct ctr_snapshot *snapshot)
{
    each_pointer(selected, selection->programs) {
        struct program_draft draft = {
            selection->query, selected, past, {.through = NOW}, .snapshot = snapshot};

        for (size_t i = 0; i < selected->instances.count; i++)
            if (is_shown(&draft, selected->instances.items[i]))
                draft_instance_origin(&draft, i);
        each_item(series, selected->series) {
            present_of_series(&draft, series);
            ctr_pool_release(&draft.scratch);
        }
        draft_release(&draft);
    }
    add_health_of_origins(snapshot, &selection->query->request.filter);
    ctr_snapshot_sort(snapshot);
}

void report_marks(const struct selection *selection, struct past_reader *past,
                  struct report_span span, struct ctr_snapshot *snapshot)
{
    struct program_draft common = {.past = past, .span = span, .snapshot = snapshot};

    report_programs(selection, common, total_of_series, SIZE_MAX);
    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
}
