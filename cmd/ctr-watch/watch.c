/* Keeps time, asks the same question again and again, and says what each column holds. */
#include "ctr-watch/watch.h"

#include "common/ask/ask.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/print/listing.h"
#include "common/print/report.h"

#include <string.h>

static bool is_first_step(const struct watch *watch)
{
    return !watch->due;
}

/* What is missing now may come later, so it is only a warning, and only at the start. */
static void take_answer(struct watch *watch)
{
    struct answer *answer = &watch->answer;
    struct ctr_error error;
    int result = ask(&watch->request, answer, &error);

    if (result)
        report_outcome(answer, result, &error);
    report_warnings(answer->increase.window ? &answer->increase : &answer->present);
    if (!is_first_step(watch))
        return;
    watch->unmatched_status = report_unmatched(&watch->request, answer);
    if (answer->lacking)
        warning("%s", answer->lacking);
}

/* A series whose processes have all ended stays only for as long as its last counts do. */
static void make_rows(struct watch *watch)
{
    size_t kept = 0;

    watch->rows.count = 0;
    rows_of_answer(&watch->rows, &watch->answer, &watch->request.filter.selectors);
    each_item(row, watch->rows)
        if (row.present || row.series->is_derived || (!is_gauge(row.series) && row.increase->value))
            watch->rows.items[kept++] = row;
    watch->rows.count = kept;
}

void watch_start(struct watch *watch)
{
    struct request *request = &watch->request;

    request->type = REQUEST_INCREASE;
    request->by_program = true;
    request->rates = true;
    request->keeps_unknown = true;
    request->follower = &watch->follower;
    follower_open(&watch->follower, request, watch->interval);
    watch_step(watch);
}

void watch_step(struct watch *watch)
{
    int64_t now = monotonic_clock();

    answer_release(&watch->answer);
    take_answer(watch);
    make_rows(watch);
    if (watch->answer.increase.window)
        watch->shown++;
    if (watch->rows.count)
        watch->matched = true;
    /* After a pause or a stop, keep time from now rather than catch up. */
    if (is_first_step(watch) || now - watch->due > watch->interval / 2)
        watch->due = now;
    watch->due += watch->interval;
}

bool watch_is_over(const struct watch *watch)
{
    return watch->count && watch->shown >= watch->count;
}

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
