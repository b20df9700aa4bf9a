/* Prints each frame as it is taken. */
#include "ctr-watch/stream.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"

#include <poll.h>
#include <unistd.h>

static void json_add_cell(struct text *text, const char *key, struct cell cell)
{
    if (cell.type == CELL_EMPTY)
        text_printf(text, ", \"%s\": null", key);
    else if (cell.type == CELL_REAL)
        json_add_real(text, key, cell.real);
    else
        json_add_value(text, key, cell.integer);
}

static void json_add_row(struct text *text, const struct row *row)
{
    char time[NUMBER_SIZE], statistic[CTR_STATISTIC_SIZE];

    text_printf(text, "{\"time\": \"%s\"", format_time(time, row->frame->time));
    json_add_text(text, "program", row->series->origin->program);
    json_add_text(text, "name", row->series->name);
    json_add_labels(text, row->series->labels);
    json_add_text(text, "kind", ctr_kind_name(row->series->kind));
    json_add_text(text, "statistic",
                  *ctr_statistic_name(row->statistic, statistic) ? statistic : NULL);
    json_add_cell(text, "value", row_value(row));
    json_add_cell(text, "rate", row_rate(row));
    json_add_cell(text, "delta", row_delta(row));
    text_add(text, "}\n");
}

static void print_json(const struct rows *rows, FILE *file)
{
    struct text text = {0};

    for (size_t i = 0; i < rows->count; i++) {
        json_add_row(&text, &rows->items[i]);
        text_write(&text, file);
    }
    text_release(&text);
}

void print_frame(struct output *output, struct frame *frame)
{
    struct rows *rows = &frame->rows;

    sort_rows(output, rows->items, rows->count, sizeof(*rows->items));
    if (output->format == FORMAT_JSON)
        print_json(rows, output->file);
    else if (rows->count)
        print_rows(output, rows->items, rows->count, sizeof(*rows->items));
    flush_stdout();
}

/* False as soon as nobody reads, so that `| head` ends at once, even with nothing to print. */
static bool wait_until(int64_t due)
{
    for (int64_t left; (left = due - monotonic_clock()) > 0;) {
        struct timespec timeout = {left / SECOND, left % SECOND};

        if (ppoll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, &timeout, NULL) > 0)
            return false;
    }
    return true;
}

void stream_frames(struct watch *watch, struct output *output)
{
    for (;;) {
        if (watch->frame->covered)
            print_frame(output, watch->frame);
        if (watch_is_over(watch) || !wait_until(watch->due))
            return;
        watch_step(watch);
    }
}
