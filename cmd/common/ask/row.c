/* Joins an answer's parts into rows, and works out their numbers. */
#include "common/ask/row.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "snapshot/join.h"

/* Whether one of the rows from first on already shows the statistic. */
static bool has_statistic(const struct rows *rows, size_t first, struct ctr_statistic statistic)
{
    for (size_t i = first; i < rows->count; i++)
        if (ctr_statistic_equal(rows->items[i].statistic, statistic))
            return true;
    return false;
}

static bool asks_for(const struct ctr_selector *selector, const struct row *row)
{
    if (!row->answer->selected)
        return ctr_selector_matches(selector, row->series);
    return ctr_selector_matches_name(selector, row->series->name) &&
           ctr_selector_applies(selector, row->series->kind);
}

static void add_statistics(struct rows *rows, struct row row, const struct ctr_selectors *selectors)
{
    size_t first = rows->count;

    if (!selectors || !selectors->count || row.series->is_derived) {
        APPEND(rows, row);
        return;
    }
    each_pointer(selector, *selectors) {
        row.statistic = selector->statistic;
        if (asks_for(selector, &row) && !has_statistic(rows, first, row.statistic))
            APPEND(rows, row);
    }
}

static const struct ctr_reading *reading_of(const struct ctr_series *series)
{
    return series ? &series->reading : NULL;
}

void rows_of_answer(struct rows *rows, const struct answer *answer,
                    const struct ctr_selectors *selectors)
{
    struct ctr_join join = {&answer->present, &answer->increase, ctr_program_row_compare};

    while (ctr_join_next(&join)) {
        struct row row = {
            .answer = answer,
            .series = join.left ? join.left : join.right,
            .present = reading_of(join.left),
            .increase = reading_of(join.right),
        };

        if (is_gauge(row.series))
            row.start = reading_of(ctr_snapshot_find(&answer->start, row.series));
        add_statistics(rows, row, selectors);
    }
}

const struct ctr_reading *row_reading(const struct row *row)
{
    return row->answer->windowed ? row->increase : row->present;
}

struct number row_value(const struct row *row)
{
    return statistic_number(row->statistic, row->series, row_reading(row));
}

bool row_is_idle(const struct row *row)
{
    const struct ctr_reading *reading = row_reading(row);

    return reading && reading->distribution && !reading->value &&
           row->statistic.type != CTR_STAT_PREEMPTED;
}

const char *row_why_unknown(const struct row *row)
{
    const struct ctr_reading *reading = row_reading(row);

    if (!reading)
        return "has never been set, or its program is not running";
    if (row->statistic.type == CTR_STAT_SET)
        return "is not known: only a value has the time when it was set";
    if (row->statistic.type == CTR_STAT_PREEMPTED)
        return "is not known: the program needs CTR_PREEMPT=1";
    if (row_is_idle(row))
        return "is not known: nothing was observed";
    if (reading->level && reading->level->turns)
        return "is not known: its gauges were each there for a part of the range, so name one, or "
               "use --by";
    if (is_gauge(row->series))
        return "is known only over a range of countd's history, such as -w 5m";
    return "is not known: the source has only a count, or no size for its largest observations";
}

struct number row_during(const struct row *row)
{
    return statistic_number(row->statistic, row->series, row->increase);
}

bool has_rate(struct ctr_statistic statistic, const struct ctr_series *series)
{
    if (is_gauge(series))
        return statistic.type == CTR_STAT_VALUE && !series->is_derived;
    return ctr_statistic_accumulates(statistic, series->kind);
}

struct number row_change(const struct row *row)
{
    struct number change = row_during(row);

    if (!has_rate(row->statistic, row->series) || change.type == NUMBER_NONE)
        return (struct number){.type = NUMBER_NONE};
    if (!is_gauge(row->series))
        return change;
    if (!row->start)
        return (struct number){.type = NUMBER_NONE};
    change.integer = ctr_value_subtract(change.integer, row->start->value);
    return change;
}

struct number row_rate(const struct row *row)
{
    struct number change = row_change(row);

    if (change.type == NUMBER_NONE || !row->answer->increase.window)
        return (struct number){.type = NUMBER_NONE};
    return (struct number){
        NUMBER_REAL,
        change.unit,
        .real = (double)number_as_real(change) * SECOND / (double)row->answer->increase.window,
    };
}
