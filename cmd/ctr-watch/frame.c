/* Makes a frame's rows, and says what each column holds. */
#include "ctr-watch/frame.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

static int compare_merged(const void *a, const void *b)
{
    const struct ctr_series *first = a, *second = b;
    int order = strcmp(first->origin->program, second->origin->program);

    return order ? order : ctr_series_compare(first, second);
}

static const struct ctr_series *find_merged(const struct ctr_snapshot *snapshot,
                                            const struct ctr_series *like)
{
    if (!snapshot->series_count)
        return NULL;
    return bsearch(like, snapshot->series, snapshot->series_count, sizeof(*like), compare_merged);
}

static struct cell movement(const struct ctr_series *gauge, const struct frame *frame)
{
    const struct ctr_series *before = find_merged(&frame->start, gauge);

    if (!before)
        return (struct cell){0};
    return INTEGER_CELL(CELL_INTEGER,
                        ctr_value_subtract(gauge->reading.value, before->reading.value));
}

/* Whether a row from first on already shows the statistic. */
static bool has_statistic(const struct rows *rows, size_t first, struct ctr_statistic statistic)
{
    for (size_t i = first; i < rows->count; i++)
        if (rows->items[i].statistic.type == statistic.type &&
            rows->items[i].statistic.rank == statistic.rank)
            return true;
    return false;
}

/* A series has a row for each statistic that the selectors ask of it. */
static void add_rows(struct rows *rows, struct row row, const struct ctr_selectors *selectors)
{
    size_t first = rows->count;

    if (!selectors->count)
        APPEND(rows, row);
    for (size_t i = 0; i < selectors->count; i++) {
        row.statistic = selectors->items[i].statistic;
        if (ctr_selector_matches(&selectors->items[i], row.series) &&
            !has_statistic(rows, first, row.statistic))
            APPEND(rows, row);
    }
}

/* Which of two snapshots has the next series: below zero the first, at zero both. */
static int next_side(const struct ctr_snapshot *a, size_t i, const struct ctr_snapshot *b, size_t j)
{
    if (i == a->series_count)
        return 1;
    return j == b->series_count ? -1 : compare_merged(&a->series[i], &b->series[j]);
}

void frame_make_rows(struct frame *frame, const struct ctr_selectors *selectors)
{
    struct ctr_snapshot *present = &frame->present, *increases = &frame->increases;

    must_succeed(ctr_snapshot_merge(&frame->start, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(present, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_merge(increases, CTR_BY_PROGRAM));
    for (size_t i = 0, j = 0; i < present->series_count || j < increases->series_count;) {
        int side = next_side(present, i, increases, j);
        struct row row = {frame, side <= 0 ? &present->series[i] : &increases->series[j]};
        bool gauge = row.series->kind == CTR_KIND_GAUGE;

        row.present = side <= 0 ? &present->series[i++].reading : NULL;
        row.increase = side >= 0 ? &increases->series[j++].reading : NULL;
        if (gauge)
            row.movement = movement(row.series, frame);
        /* A series whose processes have ended stays for as long as its last counts do. */
        if (side <= 0 || (!gauge && row.series->reading.value))
            add_rows(&frame->rows, row, selectors);
    }
}

void frame_free(struct frame *frame)
{
    if (!frame)
        return;
    ctr_snapshot_release(&frame->present);
    ctr_snapshot_release(&frame->increases);
    ctr_snapshot_release(&frame->start);
    free(frame->rows.items);
    free(frame);
}

const struct ctr_reading *row_reading(const struct row *row)
{
    return row->frame->windowed && row->series->kind != CTR_KIND_GAUGE ? row->increase
                                                                       : row->present;
}

static struct cell cell_of(const struct row *row, struct ctr_statistic statistic,
                           const struct ctr_reading *reading)
{
    if (!reading)
        return (struct cell){0};
    return statistic_cell(statistic, row->series, reading);
}

struct cell row_value(const struct row *row)
{
    return cell_of(row, row->statistic, row_reading(row));
}

struct cell row_delta(const struct row *row)
{
    enum ctr_kind kind = row->series->kind;
    const struct ctr_reading *increase =
        ctr_statistic_accumulates(row->statistic, kind) ? row->increase : NULL;
    struct cell delta =
        kind == CTR_KIND_GAUGE ? row->movement : cell_of(row, row->statistic, increase);

    delta.signed_ = true;
    return delta;
}

struct cell row_rate(const struct row *row)
{
    struct cell delta = row_delta(row);

    if (delta.type == CELL_EMPTY)
        return delta;
    struct cell rate =
        REAL_CELL(CELL_REAL, (double)delta.integer * SECOND / (double)row->frame->covered);

    rate.signed_ = row->series->kind == CTR_KIND_GAUGE;
    return rate;
}

/* Defines a column's getter, in which row and column are at hand. */
#define GETTER(name, cell_value)                                                                   \
    static struct cell name(const void *pointer, const struct column *column)                      \
    {                                                                                              \
        const struct row *row = pointer;                                                           \
                                                                                                   \
        (void)column;                                                                              \
        return cell_value;                                                                         \
    }

GETTER(get_time, INTEGER_CELL(CELL_TIME, row->frame->time))
GETTER(get_program, TEXT_CELL(row->series->origin->program))
GETTER(get_name,
       ((struct cell){.type = CELL_NAME, .series = row->series, .statistic = row->statistic}))
GETTER(get_kind, TEXT_CELL(ctr_kind_name(row->series->kind)))
GETTER(get_value, row_value(row))
GETTER(get_rate, row_rate(row))
GETTER(get_delta, row_delta(row))
GETTER(get_statistic, cell_of(row, column->statistic, row_reading(row)))
GETTER(get_help, TEXT_CELL(row->series->help))

const struct column watch_columns[] = {
    {"TIME", "when the sample was taken", get_time},
    {"PROGRAM", "the program, with its processes added up", get_program},
    {"NAME", "the series, as a selector", get_name},
    {"KIND", "counter, gauge, histogram or timer", get_kind},
    {"VALUE", "the value, or the statistic that was selected", get_value},
    {"RATE", "the increase, or a gauge's movement, per second", get_rate},
    {"DELTA", "the increase, or how far a gauge moved", get_delta},
    {"P50", "the median", get_statistic, {CTR_STAT_QUANTILE, 500000}},
    {"P99", "the 99th percentile", get_statistic, {CTR_STAT_QUANTILE, 990000}},
    {"MAX", "the largest observation", get_statistic, {CTR_STAT_MAX}},
    {"HELP", "what the series counts", get_help},
    {0},
};
