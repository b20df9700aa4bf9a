/* Says what each of ctr-watch's columns holds. */
#include "ctr-watch/columns.h"

#include "common/print/listing.h"

#include <string.h>

static struct cell get_time(const void *row, const struct column *column)
{
    return INTEGER_CELL(CELL_TIME, ((const struct row *)row)->answer->present.time);
}

static struct cell get_change(const void *row, const struct column *column)
{
    struct cell change = number_cell(row_change(row));

    change.signed_ = true;
    return change;
}

const struct column watch_columns[] = {
    {"TIME", "when the sample was taken", get_time},
    {"PROGRAM", "the program, with its processes added up", get_row_program},
    {"NAME", "the series, as a selector", get_row_name},
    {"KIND", "counter, gauge, histogram or timer", get_row_kind},
    {"VALUE", "the value, or the statistic that was selected", get_row_value},
    {"RATE", "the increase, or a gauge's movement, per second", get_row_rate},
    {"DELTA", "the increase, or how far a gauge moved", get_change},
    {"P50", "the median", get_row_statistic, {CTR_STAT_QUANTILE, 500000}},
    {"P99", "the 99th percentile", get_row_statistic, {CTR_STAT_QUANTILE, 990000}},
    {"MAX", "the largest observation", get_row_statistic, {CTR_STAT_MAX}},
    {"HELP", "what the series counts", get_row_help},
    {0},
};

const struct column *watch_column(const char *name)
{
    const struct column *column = watch_columns;

    while (strcmp(column->name, name) != 0)
        column++;
    return column;
}

struct cell watch_cell(const struct row *row, const char *name)
{
    const struct column *column = watch_column(name);

    return column->get(row, column);
}
