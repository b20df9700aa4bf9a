/* The columns of a series and of an arena, and a snapshot printed in any format. */
#include "common/print/listing.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/users.h"
#include "common/format/json.h"
#include "common/format/prometheus.h"

#include <stdlib.h>
#include <string.h>

struct series_row {
    const struct ctr_series *series;
    struct ctr_statistic statistic;
};

struct series_rows {
    struct series_row *items;
    size_t count, capacity;
};

/* Each defines a getter that gives one expression of its row. */
#define ORIGIN_GETTER(name, ...)                                                                   \
    static struct cell origin_##name(const void *row, const struct column *column)                 \
    {                                                                                              \
        const struct ctr_origin *origin = row;                                                     \
                                                                                                   \
        return __VA_ARGS__;                                                                        \
    }
#define SERIES_GETTER(name, ...)                                                                   \
    static struct cell series_##name(const void *row, const struct column *column)                 \
    {                                                                                              \
        const struct ctr_series *series = ((const struct series_row *)row)->series;                \
                                                                                                   \
        return __VA_ARGS__;                                                                        \
    }

static struct cell unless_zero(enum cell_type type, ctr_value value)
{
    return INTEGER_CELL(value ? type : CELL_EMPTY, value);
}

static struct ctr_statistic statistic_of(const struct series_row *row)
{
    return row->statistic;
}

static struct cell coloured(struct cell cell, enum colour colour)
{
    cell.colour = colour;
    return cell;
}

static ctr_value unpublished(const struct ctr_origin *origin)
{
    ctr_value total = 0;

    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        total = ctr_value_add(total, origin->unpublished[refusal]);
    return total;
}

static enum colour state_colour(enum ctr_state state)
{
    return state == CTR_STATE_DEAD ? COLOUR_RED : state == CTR_STATE_LIVE ? COLOUR_GREEN : 0;
}

/* clang-format off */
ORIGIN_GETTER(program, TEXT_CELL(origin->program))
ORIGIN_GETTER(pid, unless_zero(CELL_ID, origin->pid))
ORIGIN_GETTER(state, coloured(TEXT_CELL(ctr_state_name(origin->state)), state_colour(origin->state)))
ORIGIN_GETTER(user, TEXT_CELL(user_name(origin->uid)))
ORIGIN_GETTER(series, INTEGER_CELL(CELL_INTEGER, origin->series_count))
ORIGIN_GETTER(unpublished, INTEGER_CELL(CELL_INTEGER, unpublished(origin)))
ORIGIN_GETTER(size, unless_zero(CELL_SIZE, origin->size))
ORIGIN_GETTER(stripes, unless_zero(CELL_INTEGER, origin->stripes))
ORIGIN_GETTER(started, unless_zero(CELL_TIME, origin->started))
ORIGIN_GETTER(kept, TEXT_CELL(origin->kept ? "yes" : "no"))
ORIGIN_GETTER(source, TEXT_CELL(origin->source))
ORIGIN_GETTER(arena, TEXT_CELL(origin->arena))
ORIGIN_GETTER(path, TEXT_CELL(origin->path))

SERIES_GETTER(program, origin_program(series->origin, column))
SERIES_GETTER(pid, origin_pid(series->origin, column))
SERIES_GETTER(state, origin_state(series->origin, column))
SERIES_GETTER(user, origin_user(series->origin, column))
SERIES_GETTER(arena, origin_arena(series->origin, column))
SERIES_GETTER(name, (struct cell){.type = CELL_NAME, .colour = COLOUR_CYAN, .series = series,
                                  .statistic = statistic_of(row)})
SERIES_GETTER(value, statistic_cell(statistic_of(row), series, &series->reading))
SERIES_GETTER(kind, TEXT_CELL(ctr_kind_name(series->kind)))
SERIES_GETTER(statistic, statistic_cell(column->statistic, series, &series->reading))
SERIES_GETTER(category, TEXT_CELL(series->category))
SERIES_GETTER(title, TEXT_CELL(series->title))
SERIES_GETTER(help, coloured(TEXT_CELL(series->help), COLOUR_DIM))
/* clang-format on */

const struct column origin_columns[] = {
    {"PROGRAM", "the program's name", origin_program},
    {"PID", "the process that made the arena", origin_pid},
    {"STATE", "live, exited or dead", origin_state},
    {"USER", "the arena's owner", origin_user},
    {"SERIES", "how many series it has", origin_series},
    {"UNPUBLISHED", "how many could not be published", origin_unpublished, .spare = 3},
    {"SIZE", "bytes in use", origin_size},
    {"STRIPES", "how many CPUs it has cells for", origin_stripes},
    {"STARTED", "when it was made", origin_started, .spare = 2},
    {"KEPT", "whether it stays after exit", origin_kept},
    {"SOURCE", "the library that wrote it", origin_source},
    {"ARENA", "the file's name", origin_arena},
    {"PATH", "the file's path", origin_path, .spare = 1},
    {0},
};

const struct column series_columns[] = {
    {"PROGRAM", "the program's name", series_program},
    {"PID", "the process that made the arena", series_pid},
    {"NAME", "the name and labels, as a selector", series_name},
    {"KIND", "counter, gauge, histogram or timer", series_kind},
    {"VALUE", "the value; a histogram's or timer's count", series_value},
    {"SUM", "the sum of what was observed", series_statistic, {CTR_STAT_SUM}},
    {"MIN", "the least of it", series_statistic, {CTR_STAT_MIN}},
    {"MEAN", "its mean", series_statistic, {CTR_STAT_MEAN}},
    {"P50", "its median", series_statistic, {CTR_STAT_QUANTILE, 500000}, .spare = 3},
    {"P90", "its 90th percentile", series_statistic, {CTR_STAT_QUANTILE, 900000}},
    {"P99", "its 99th percentile", series_statistic, {CTR_STAT_QUANTILE, 990000}, .spare = 1},
    {"P99.9", "its 99.9th percentile", series_statistic, {CTR_STAT_QUANTILE, 999000}},
    {"MAX", "the most of it", series_statistic, {CTR_STAT_MAX}, .spare = 4},
    {"LAST", "a timer's latest span", series_statistic, {CTR_STAT_LAST}},
    {"OPEN", "spans started and not ended", series_statistic, {CTR_STAT_OPEN}},
    {"BELOW_FLOOR", "spans too short to measure", series_statistic, {CTR_STAT_BELOW_FLOOR}},
    {"PREEMPTED", "spans left out for being preempted", series_statistic, {CTR_STAT_PREEMPTED}},
    {"CATEGORY", "the category, as written", series_category},
    {"TITLE", "the title, as written", series_title},
    {"STATE", "the arena's: live, exited or dead", series_state},
    {"USER", "the arena's owner", series_user},
    {"ARENA", "the arena's file name", series_arena},
    {"HELP", "what it counts", series_help, .spare = 2},
    {0},
};

static void add_distribution_columns(struct output *output, const struct ctr_snapshot *snapshot)
{
    if (strcmp(output->default_columns, SERIES_COLUMNS) != 0)
        return;
    ctr_each_series(series, snapshot) {
        if (series->reading.distribution) {
            output->default_columns = "PROGRAM,PID,NAME,KIND,VALUE,P50,P99,MAX,HELP";
            output_prepare(output);
            return;
        }
    }
}

static bool has_row(const struct series_rows *rows, size_t first, struct ctr_statistic statistic)
{
    for (size_t i = first; i < rows->count; i++)
        if (!memcmp(&rows->items[i].statistic, &statistic, sizeof(statistic)))
            return true;
    return false;
}

static void add_rows(struct series_rows *rows, const struct ctr_series *series,
                     const struct ctr_selectors *selectors)
{
    size_t first = rows->count;

    for (size_t i = 0; series->reading.distribution && i < selectors->count; i++) {
        const struct ctr_selector *selector = &selectors->items[i];

        if (ctr_selector_matches(selector, series) && !has_row(rows, first, selector->statistic))
            APPEND(rows, (struct series_row){series, selector->statistic});
    }
    if (rows->count == first)
        APPEND(rows, (struct series_row){series});
}

static void print_json_in_order(const struct output *output, const struct ctr_snapshot *snapshot,
                                const struct series_rows *rows)
{
    struct ctr_snapshot view = *snapshot;

    view.series = allocate(rows->count, sizeof(*view.series));
    for (size_t i = 0; i < rows->count; i++)
        view.series[i] = *rows->items[i].series;
    print_snapshot_json(&view, output->file);
    free(view.series);
}

void print_selected(struct output *output, struct ctr_snapshot *snapshot,
                    const struct ctr_selectors *selectors)
{
    struct series_rows rows = {0};
    bool json = output->format == FORMAT_JSON;

    if (output->format == FORMAT_PROMETHEUS) {
        print_snapshot_prometheus(snapshot, output->file);
        return;
    }
    if (output->format == FORMAT_TABLE)
        add_distribution_columns(output, snapshot);
    ctr_each_series(series, snapshot)
        add_rows(&rows, series, json ? &(struct ctr_selectors){0} : selectors);
    sort_rows(output, rows.items, rows.count, sizeof(*rows.items));
    if (!json)
        print_rows(output, rows.items, rows.count, sizeof(*rows.items));
    else if (output->order)
        print_json_in_order(output, snapshot, &rows);
    else
        print_snapshot_json(snapshot, output->file);
    free(rows.items);
}

void print_series(struct output *output, struct ctr_snapshot *snapshot)
{
    print_selected(output, snapshot, &(struct ctr_selectors){0});
}
