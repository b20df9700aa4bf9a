/* The columns of a series and of an arena, and a snapshot printed in any format. */
#include "common/print/listing.h"

#include "common/ask/writers.h"
#include "common/base/memory.h"
#include "common/base/users.h"
#include "common/format/json.h"
#include "common/format/prometheus.h"

#include <stdlib.h>
#include <string.h>

#define ORIGIN_GETTER(name, ...) static CELL_GETTER(origin_##name, struct ctr_origin, __VA_ARGS__)
#define ROW_GETTER(name, ...) CELL_GETTER(get_row_##name, struct row, __VA_ARGS__)

static struct cell unless_zero(enum cell_type type, ctr_value value)
{
    return INTEGER_CELL(value ? type : CELL_EMPTY, value);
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

static pid_t writer_of(const struct ctr_origin *origin)
{
    static struct writers writers;

    return find_writer(&writers, origin);
}

static enum colour state_colour(enum ctr_state state)
{
    if (state == CTR_STATE_LIVE)
        return COLOUR_GREEN;
    return state == CTR_STATE_DEAD ? COLOUR_RED : COLOUR_NONE;
}

/* A gauge's rate may be a fall, so a rise shows its sign too. */
static struct cell rate_cell(const struct row *row)
{
    struct cell rate = number_cell(row_rate(row));

    rate.signed_ = is_gauge(row->series);
    return rate;
}

/* clang-format off */
ORIGIN_GETTER(program, TEXT_CELL(row->program))
ORIGIN_GETTER(pid, unless_zero(CELL_ID, row->pid))
ORIGIN_GETTER(writer, unless_zero(CELL_ID, writer_of(row)))
ORIGIN_GETTER(state, coloured(TEXT_CELL(ctr_state_name(row->state)), state_colour(row->state)))
ORIGIN_GETTER(user, TEXT_CELL(user_name(row->uid)))
ORIGIN_GETTER(series, INTEGER_CELL(CELL_INTEGER, row->series_count))
ORIGIN_GETTER(unpublished, INTEGER_CELL(CELL_INTEGER, unpublished(row)))
ORIGIN_GETTER(size, row->size ? UNIT_CELL(UNIT_BYTES, row->size) : (struct cell){0})
ORIGIN_GETTER(stripes, unless_zero(CELL_INTEGER, row->stripes))
ORIGIN_GETTER(started, unless_zero(CELL_TIME, row->started))
ORIGIN_GETTER(kept, TEXT_CELL(row->kept ? "yes" : "no"))
ORIGIN_GETTER(source, TEXT_CELL(row->source))
ORIGIN_GETTER(arena, TEXT_CELL(row->arena))
ORIGIN_GETTER(path, TEXT_CELL(row->path))

ROW_GETTER(program, origin_program(row->series->origin, column))
ROW_GETTER(name, (struct cell){.type = CELL_NAME, .colour = COLOUR_CYAN, .series = row->series,
                               .statistic = row->statistic})
ROW_GETTER(kind, TEXT_CELL(ctr_kind_name(row->series->kind)))
ROW_GETTER(value, number_cell(row_value(row)))
ROW_GETTER(rate, rate_cell(row))
ROW_GETTER(statistic, statistic_cell(column->statistic, row->series,
                                     is_gauge(row->series) ? NULL : row_reading(row)))
ROW_GETTER(help, coloured(TEXT_CELL(row->series->help), COLOUR_DIM))
static ROW_GETTER(pid, origin_pid(row->series->origin, column))
static ROW_GETTER(writer, origin_writer(row->series->origin, column))
static ROW_GETTER(state, origin_state(row->series->origin, column))
static ROW_GETTER(user, origin_user(row->series->origin, column))
static ROW_GETTER(arena, origin_arena(row->series->origin, column))
static ROW_GETTER(category, TEXT_CELL(row->series->category))
static ROW_GETTER(title, TEXT_CELL(row->series->title))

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
    {"WRITER", "a process that writes to it now", origin_writer},
    {"KEPT", "whether it stays after exit", origin_kept},
    {"SOURCE", "the library that wrote it", origin_source},
    {"ARENA", "the file's name", origin_arena},
    {"PATH", "the file's path", origin_path, .spare = 1},
    {0},
};
/* clang-format on */

const struct column series_columns[] = {
    {"PROGRAM", "the program's name", get_row_program},
    {"PID", "the process that made the arena", get_row_pid},
    {"NAME", "the name and labels, as a selector", get_row_name},
    {"KIND", "counter, gauge, histogram or timer", get_row_kind},
    {"VALUE", "the value; a histogram's or timer's count", get_row_value},
    {"RATE", "its increase per second, if there is a rate", get_row_rate},
    {"SUM", "the sum of what was observed", get_row_statistic, {CTR_STAT_SUM}},
    {"MIN", "the least of it", get_row_statistic, {CTR_STAT_MIN}},
    {"MEAN", "its mean", get_row_statistic, {CTR_STAT_MEAN}},
    {"P50", "its median", get_row_statistic, {CTR_STAT_QUANTILE, 500000}, .spare = 3},
    {"P90", "its 90th percentile", get_row_statistic, {CTR_STAT_QUANTILE, 900000}},
    {"P99", "its 99th percentile", get_row_statistic, {CTR_STAT_QUANTILE, 990000}, .spare = 1},
    {"P99.9", "its 99.9th percentile", get_row_statistic, {CTR_STAT_QUANTILE, 999000}},
    {"MAX", "the most of it", get_row_statistic, {CTR_STAT_MAX}, .spare = 4},
    {"LAST", "a timer's latest span", get_row_statistic, {CTR_STAT_LAST}},
    {"OPEN", "spans started and not ended", get_row_statistic, {CTR_STAT_OPEN}},
    {"BELOW_FLOOR", "spans too short to measure", get_row_statistic, {CTR_STAT_BELOW_FLOOR}},
    {"PREEMPTED", "spans left out for being preempted", get_row_statistic, {CTR_STAT_PREEMPTED}},
    {"CATEGORY", "the category, as written", get_row_category},
    {"TITLE", "the title, as written", get_row_title},
    {"WRITER", "a process that writes to the arena now", get_row_writer},
    {"STATE", "the arena's: live, exited or dead", get_row_state},
    {"USER", "the arena's owner", get_row_user},
    {"ARENA", "the arena's file name", get_row_arena},
    {"HELP", "what it counts", get_row_help, .spare = 2},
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

/* A snapshot whose series are those of some rows, in the rows' order. */
struct json_listing {
    struct ctr_snapshot snapshot;
    const struct rows *rows;
    bool with_rates;
};

static void add_row_keys(struct text *text, const struct ctr_series *series, void *context)
{
    const struct json_listing *listing = context;
    const struct row *row = &listing->rows->items[series - listing->snapshot.series];

    if (series->is_derived)
        json_add_bool(text, "derived", true);
    if (listing->with_rates)
        json_add_cell(text, "rate", number_cell(row_rate(row)));
}

static void print_json_rows(const struct output *output, const struct ctr_snapshot *snapshot,
                            const struct rows *rows, bool with_rates)
{
    struct json_listing listing = {*snapshot, rows, with_rates};

    listing.snapshot.series = allocate(rows->count, sizeof(struct ctr_series));
    for (size_t i = 0; i < rows->count; i++)
        listing.snapshot.series[i] = *rows->items[i].series;
    print_snapshot_json_with(&listing.snapshot, output->file, add_row_keys, &listing);
    free(listing.snapshot.series);
}

static bool has_derived(const struct ctr_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->series_count; i++)
        if (snapshot->series[i].is_derived)
            return true;
    return false;
}

void print_answer(struct output *output, const struct answer *answer,
                  const struct ctr_selectors *selectors)
{
    struct ctr_snapshot *snapshot = answer_values(answer);
    bool json = output->format == FORMAT_JSON;
    bool with_rates = !strcmp(output->default_columns, RATE_COLUMNS);
    struct rows rows = {0};

    if (output->format == FORMAT_PROMETHEUS) {
        print_snapshot_prometheus(snapshot, output->file);
        return;
    }
    if (json && !output->order && !with_rates && !has_derived(snapshot)) {
        print_snapshot_json(snapshot, output->file);
        return;
    }
    if (output->format == FORMAT_TABLE)
        add_distribution_columns(output, snapshot);
    /* A series' JSON has all of its statistics, so there it has one row. */
    rows_of_answer(&rows, answer, json ? NULL : selectors);
    sort_rows(output, rows.items, rows.count, sizeof(*rows.items));
    if (json)
        print_json_rows(output, snapshot, &rows, with_rates);
    else
        print_rows(output, rows.items, rows.count, sizeof(*rows.items));
    free(rows.items);
}
