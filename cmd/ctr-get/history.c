/* ctr-get --history: a line for each of countd's samples, with a number for each selector. */
#include "chart.h"
#include "get.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "common/query/client.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SELECTORS (MAX_COLUMNS - 2) /* besides TIME and NOTE */

struct row {
    int64_t time;
    struct cell *cells; /* one for each selector */
    const char *note;   /* its marks as the format has them, or the length of a gap; or NULL */
    bool gap;           /* it is no sample, but stands for missing ones */
};

struct history {
    struct get *get;
    const struct ctr_selector *selectors;
    size_t count;
    struct {
        struct row *items;
        size_t count, capacity;
    } rows;
    struct ctr_pool pool;
    struct ctr_snapshot previous;               /* the sample before, which holds: */
    struct ctr_reading readings[MAX_SELECTORS]; /* zero for a series that it lacked */
    bool matched[MAX_SELECTORS], any_matched;
    int64_t covered, interval;
};

/* TIME, a column for each selector, and NOTE. */
static struct column columns[MAX_COLUMNS + 1];

/* A quantile of all that was ever observed would hardly move. */
static bool is_per_interval(const struct get *get, struct ctr_statistic statistic)
{
    return !get->total && (statistic.type == CTR_STAT_MIN || statistic.type == CTR_STAT_MAX ||
                           statistic.type == CTR_STAT_MEAN || statistic.type == CTR_STAT_QUANTILE);
}

static struct cell make_cell(const struct get *get, struct ctr_statistic statistic,
                             const struct ctr_series *total, const struct ctr_reading *before,
                             int64_t elapsed, struct ctr_pool *pool)
{
    struct ctr_reading reading = total->reading;

    if (!get->rate && !is_per_interval(get, statistic))
        return statistic_cell(statistic, total, &reading);
    if (elapsed <= 0 || (reading.value < before->value && total->kind != CTR_KIND_GAUGE))
        return (struct cell){0};
    reading.value = ctr_value_subtract(reading.value, before->value);
    if (reading.distribution && before->distribution)
        reading.distribution =
            must(ctr_distribution_subtract(pool, reading.distribution, before->distribution));
    struct cell cell = statistic_cell(statistic, total, &reading);

    if (!get->rate || cell.type == CELL_EMPTY)
        return cell;
    return REAL_CELL(CELL_REAL, (double)cell.integer * SECOND / (double)elapsed);
}

/* Returns whether any cell has a number. */
static bool fill_cells(struct history *history, struct ctr_snapshot *sample, int64_t elapsed,
                       struct cell *cells)
{
    bool filled = false;

    for (size_t i = 0; i < history->count; i++) {
        const struct ctr_selector *selector = &history->selectors[i];
        struct ctr_series total;
        bool found = add_up(history->get, sample, selector, &total);

        if (found)
            cells[i] = make_cell(history->get, selector->statistic, &total, &history->readings[i],
                                 elapsed, &sample->pool);
        history->readings[i] = found ? total.reading : (struct ctr_reading){0};
        history->matched[i] |= found;
        history->any_matched |= found;
        filled |= cells[i].type != CELL_EMPTY;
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
static const char *note_marks(struct history *history, const struct ctr_snapshot *sample)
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

static struct row *add_row(struct history *history, int64_t time, const struct cell *cells)
{
    size_t size = history->count * sizeof(*cells);

    APPEND(&history->rows, (struct row){time, must(ctr_pool_copy(&history->pool, cells, size))});
    return &history->rows.items[history->rows.count - 1];
}

static void add_gap(struct history *history, int64_t start, int64_t end, int64_t elapsed)
{
    static const struct cell empty[MAX_SELECTORS];
    struct row *row = add_row(history, start / 2 + end / 2, empty);
    char length[NUMBER_SIZE], note[2 * NUMBER_SIZE];

    snprintf(note, sizeof(note), "no samples for %s", format_duration(length, (double)elapsed));
    row->gap = true;
    row->note = must(ctr_pool_copy(&history->pool, note, strlen(note) + 1));
}

/* Rows start with the series; a rate, at the second sample. */
static void take_sample(void *context, struct ctr_snapshot *sample, int64_t elapsed, bool gap)
{
    struct history *history = context;
    struct cell cells[MAX_SELECTORS] = {0};
    bool filled = fill_cells(history, sample, elapsed, cells);

    if (filled || (history->any_matched && elapsed)) {
        if (gap && history->previous.time)
            add_gap(history, history->previous.time, sample->time, elapsed);
        add_row(history, sample->time, cells)->note = note_marks(history, sample);
    }
    history->covered += elapsed;
    history->interval = gap ? history->interval : elapsed;
    ctr_snapshot_release(&history->previous);
    history->previous = *sample;
    *sample = (struct ctr_snapshot){0};
}

static struct cell get_time(const void *row, const struct column *column)
{
    return INTEGER_CELL(CELL_TIME, ((const struct row *)row)->time);
}

static struct cell get_number(const void *row, const struct column *column)
{
    return ((const struct row *)row)->cells[column - columns - 1];
}

static struct cell get_note(const void *pointer, const struct column *column)
{
    const struct row *row = pointer;

    return (struct cell){.type = CELL_TEXT,
                         .colour = row->gap || !row->note ? COLOUR_DIM : COLOUR_CYAN,
                         .text = row->note};
}

static void print_text(struct history *history)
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
    print_rows(output, history->rows.items, history->rows.count, sizeof(struct row));
}

static void draw_charts(const struct history *history)
{
    struct point *points = allocate(history->rows.count, sizeof(*points));

    for (size_t i = 0; i < history->count; i++) {
        char *title = format_text("%s%s", history->selectors[i].text,
                                  history->get->rate ? ", per second" : "");

        for (size_t at = 0; at < history->rows.count; at++) {
            const struct row *row = &history->rows.items[at];

            points[at] = (struct point){row->time, row->cells[i], row->gap, !row->gap && row->note};
        }
        draw_chart(&history->get->output, title, points, history->rows.count);
        free(title);
    }
    free(points);
}

static void add_json_row(struct text *line, const struct history *history, const struct row *row)
{
    text_add_char(line, '{');
    json_add_time(line, "time", row->time);
    text_printf(line, ", \"gap\": %s", row->gap ? "true" : "false");
    json_add_key(line, history->get->rate ? "rates" : "values");
    for (size_t i = 0; i < history->count; i++) {
        text_add(line, i ? ", " : "[");
        if (row->cells[i].type == CELL_EMPTY)
            text_add(line, "null");
        else
            text_add_cell(line, &row->cells[i], false, true);
    }
    text_printf(line, "], \"marks\": [%s]}\n", row->note && !row->gap ? row->note : "");
}

static void print_json(const struct history *history)
{
    struct text line = {0};

    for (size_t i = 0; i < history->rows.count; i++) {
        add_json_row(&line, history, &history->rows.items[i]);
        text_write(&line, history->get->output.file);
    }
    text_release(&line);
}

/* A series that is newer than the last sample is no mistake of the user's. */
static int report_missing(const struct get *get, const struct ctr_selector *selector)
{
    struct ctr_snapshot now = {0};
    struct ctr_series total;
    struct ctr_error error;
    bool exists =
        !client_totals(&get->request, 0, &now, &error) && add_up(get, &now, selector, &total);

    ctr_snapshot_release(&now);
    if (!exists)
        return report_no_match(&get->request, selector);
    warning("'%s': countd has too few samples of it so far", selector->text);
    return EXIT_NO_MATCH;
}

static int print_all(struct history *history)
{
    const struct get *get = history->get;

    for (size_t i = 0; i < history->count; i++)
        if (!history->matched[i] || !history->rows.count)
            return report_missing(get, &history->selectors[i]);
    /* Even a whole window has part of an interval before its first sample, and after its last. */
    if (history->covered + 2 * history->interval < get->request.period.window)
        warn_window_missed(history->covered, get->request.period.window);
    if (get->output.format == FORMAT_JSON)
        print_json(history);
    else
        print_text(history);
    if (get->output.format == FORMAT_TABLE)
        draw_charts(history);
    return EXIT_SUCCESS;
}

int print_history(struct get *get)
{
    const struct request *request = &get->request;
    struct history history = {get, request->filter.selectors.items,
                              request->filter.selectors.count};
    struct ctr_error error;

    if (history.count > MAX_SELECTORS)
        die("--history takes %d selectors at most", MAX_SELECTORS);
    int result = client_history(request, request->period.window, take_sample, &history, &error);

    if (result)
        die_of_countd(result, "--history", &error);
    int status = print_all(&history);

    ctr_snapshot_release(&history.previous);
    ctr_pool_release(&history.pool);
    free(history.rows.items);
    return status;
}
