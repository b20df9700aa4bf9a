/* Collects the steps of a history as lines, and prints them. */
#include "ctr-get/history.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/report.h"
#include "common/query/ask.h"
#include "ctr-get/chart.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SELECTORS (MAX_COLUMNS - 2) /* besides TIME and NOTE */

struct history_line {
    int64_t time;
    struct cell *cells; /* one for each selector */
    const char *note;   /* its marks as the format has them, or the length of a gap; or NULL */
    bool gap;           /* it is no sample, but stands for missing ones */
};

struct history_table {
    struct get_options *get;
    const struct ctr_selector *selectors;
    size_t count;
    struct {
        struct history_line *items;
        size_t count, capacity;
    } rows;
    struct ctr_pool pool;
    int64_t last_time; /* of the step before */
    bool matched[MAX_SELECTORS], any_matched;
    int64_t covered, interval;
};

/* TIME, a column for each selector, and NOTE. */
static struct column columns[MAX_COLUMNS + 1];

/* A quantile of all that was ever observed would hardly move. */
static bool is_per_step(const struct get_options *options, struct ctr_statistic statistic)
{
    return !options->total &&
           (statistic.type == CTR_STAT_MIN || statistic.type == CTR_STAT_MAX ||
            statistic.type == CTR_STAT_MEAN || statistic.type == CTR_STAT_QUANTILE);
}

static struct number number_of(const struct get_options *options, const struct row *row)
{
    if (options->request.rates)
        return row_rate(row);
    return is_per_step(options, row->statistic) ? row_during(row) : row_value(row);
}

/* Returns whether any cell has a number. */
static bool fill_cells(struct history_table *history, struct answer *step, struct cell *cells)
{
    bool filled = false;

    for (size_t i = 0; i < history->count; i++) {
        struct row row = add_up(history->get, step, &history->selectors[i]);

        if (!row.series)
            continue;
        cells[i] = number_cell(number_of(history->get, &row));
        history->matched[i] = true;
        history->any_matched = true;
        if (cells[i].type != CELL_EMPTY)
            filled = true;
    }
    return filled;
}

static bool has_series(const struct ctr_snapshot *sample, const char *program)
{
    ctr_each_series(series, sample)
        if (!strcmp(series->origin->program, program))
            return true;
    return false;
}

static void add_mark(struct text *note, const struct ctr_mark_entry *mark, enum format format)
{
    if (note->length)
        text_add(note, ", ");
    if (format == FORMAT_JSON) {
        json_add_mark(note, mark);
    } else if (format == FORMAT_TABLE) {
        text_printf(note, "%s: %s", mark->origin->program, mark->text);
    } else {
        text_add_mark(note, mark);
        warning("mark: %s", note->data);
        text_clear(note);
    }
}

/* Only the marks of the programs shown. tsv has no place for them, so they go to stderr. */
static const char *note_marks(struct history_table *history, const struct ctr_snapshot *sample)
{
    struct text note = {0};

    for (size_t i = 0; i < sample->mark_count; i++)
        if (has_series(sample, sample->marks[i].origin->program))
            add_mark(&note, &sample->marks[i], history->get->output.format);
    const char *kept =
        note.length ? must(ctr_pool_copy(&history->pool, note.data, note.length + 1)) : NULL;

    text_release(&note);
    return kept;
}

static struct history_line *add_row(struct history_table *history, int64_t time,
                                    const struct cell *cells)
{
    size_t size = history->count * sizeof(*cells);

    APPEND(&history->rows,
           (struct history_line){time, must(ctr_pool_copy(&history->pool, cells, size))});
    return &history->rows.items[history->rows.count - 1];
}

static void add_gap(struct history_table *history, int64_t start, int64_t end, int64_t elapsed)
{
    static const struct cell empty[MAX_SELECTORS];
    struct history_line *row = add_row(history, start / 2 + end / 2, empty);
    char length[NUMBER_SIZE], note[2 * NUMBER_SIZE];

    snprintf(note, sizeof(note), "no samples for %s", format_duration(length, (double)elapsed));
    row->gap = true;
    row->note = must(ctr_pool_copy(&history->pool, note, strlen(note) + 1));
}

/* Rows start with the series; a rate, at the second sample. */
static void take_step(void *context, struct answer *step)
{
    struct history_table *history = context;
    struct cell cells[MAX_SELECTORS] = {0};
    int64_t time = step->present.time, elapsed = step->increase.window;

    if (fill_cells(history, step, cells) || (history->any_matched && elapsed)) {
        if (step->gap)
            add_gap(history, history->last_time, time, elapsed);
        add_row(history, time, cells)->note = note_marks(history, &step->present);
    }
    history->covered += elapsed;
    history->last_time = time;
    if (!step->gap)
        history->interval = elapsed;
}

static struct cell get_time(const void *row, const struct column *column)
{
    return INTEGER_CELL(CELL_TIME, ((const struct history_line *)row)->time);
}

static struct cell get_number(const void *row, const struct column *column)
{
    return ((const struct history_line *)row)->cells[column - columns - 1];
}

static struct cell get_note(const void *pointer, const struct column *column)
{
    const struct history_line *row = pointer;

    return (struct cell){.type = CELL_TEXT,
                         .colour = row->gap || !row->note ? COLOUR_DIM : COLOUR_CYAN,
                         .text = row->note};
}

static void print_text(struct history_table *history)
{
    struct output *output = &history->get->output;
    bool noted = false;
    size_t count = 0;

    for (size_t i = 0; i < history->rows.count; i++)
        noted |= history->rows.items[i].note != NULL;
    columns[count++] = (struct column){"TIME", .get = get_time};
    for (size_t i = 0; i < history->count; i++)
        columns[count++] = (struct column){history->selectors[i].text, .get = get_number};
    if (noted && output->format == FORMAT_TABLE)
        columns[count++] = (struct column){"NOTE", .get = get_note};
    for (output->shown_count = 0; output->shown_count < count; output->shown_count++)
        output->shown[output->shown_count] = &columns[output->shown_count];
    print_rows(output, history->rows.items, history->rows.count, sizeof(struct history_line));
}

static void draw_charts(const struct history_table *history)
{
    struct point *points = allocate(history->rows.count, sizeof(*points));

    for (size_t i = 0; i < history->count; i++) {
        char *title = format_text("%s%s", history->selectors[i].text,
                                  history->get->request.rates ? ", per second" : "");

        for (size_t at = 0; at < history->rows.count; at++) {
            const struct history_line *row = &history->rows.items[at];

            points[at] = (struct point){row->time, row->cells[i], row->gap, !row->gap && row->note};
        }
        draw_chart(&history->get->output, title, points, history->rows.count);
        free(title);
    }
    free(points);
}

static void add_json_row(struct text *line, const struct history_table *history,
                         const struct history_line *row)
{
    text_add_char(line, '{');
    json_add_time(line, "time", row->time);
    text_printf(line, ", \"gap\": %s", row->gap ? "true" : "false");
    json_add_key(line, history->get->request.rates ? "rates" : "values");
    for (size_t i = 0; i < history->count; i++) {
        text_add(line, i ? ", " : "[");
        text_add_json_number(line, row->cells[i]);
    }
    text_printf(line, "], \"marks\": [%s]}\n", row->note && !row->gap ? row->note : "");
}

static void print_json(const struct history_table *history)
{
    struct text line = {0};

    for (size_t i = 0; i < history->rows.count; i++) {
        add_json_row(&line, history, &history->rows.items[i]);
        text_write(&line, history->get->output.file);
    }
    text_release(&line);
}

/* A series that is newer than the last sample is no mistake of the user's. */
static int report_missing(struct get_options *get, const struct ctr_selector *selector)
{
    struct ctr_snapshot now = {0};
    struct ctr_error ignored;

    client_snapshot(&get->request, REQUEST_TOTALS, (struct period){0}, &now, &ignored);
    bool exists = ctr_snapshot_has_match(&now, selector);

    ctr_snapshot_release(&now);
    if (!exists)
        return report_no_match(&get->request, selector);
    warning("'%s': countd has too few samples of it so far", selector->text);
    return EXIT_NO_MATCH;
}

static int print_all(struct history_table *history, struct ctr_snapshot *warnings)
{
    struct get_options *get = history->get;

    for (size_t i = 0; i < history->count; i++)
        if (!history->matched[i] || !history->rows.count)
            return report_missing(get, &history->selectors[i]);
    /* Even a whole window has part of an interval before its first sample, and after its last. */
    if (history->covered + 2 * history->interval < get->request.period.window)
        warn_of_coverage(warnings, history->covered, get->request.period.window);
    report_warnings(warnings);
    if (get->output.format == FORMAT_JSON)
        print_json(history);
    else
        print_text(history);
    if (get->output.format == FORMAT_TABLE)
        draw_charts(history);
    return EXIT_SUCCESS;
}

int print_history(struct get_options *get)
{
    struct request *request = &get->request;
    struct ctr_snapshot warnings = {0};
    struct history_table history = {get, request->filter.selectors.items,
                                    request->filter.selectors.count};
    struct ctr_error error;

    if (history.count > MAX_SELECTORS)
        die("--history takes %d selectors at most", MAX_SELECTORS);
    int result = ask_for_history(request, take_step, &history, &warnings, &error);

    report_warnings(&warnings);
    if (result)
        die("%s", error.text);
    int status = print_all(&history, &warnings);

    ctr_snapshot_release(&warnings);
    ctr_pool_release(&history.pool);
    free(history.rows.items);
    return status;
}
