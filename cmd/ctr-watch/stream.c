/* Prints each answer as it is taken. */
#include "ctr-watch/stream.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"

#include <poll.h>
#include <unistd.h>

static void json_add_row(struct text *text, const struct row *row)
{
    char time[NUMBER_SIZE];

    text_printf(text, "{\"time\": \"%s\"", format_time(time, row->answer->present.time));
    json_add_subject(text, row->series, row->statistic);
    if (row->series->is_derived)
        json_add_bool(text, "derived", true);
    json_add_cell(text, "value", number_cell(row_value(row)));
    json_add_cell(text, "rate", number_cell(row_rate(row)));
    json_add_cell(text, "delta", number_cell(row_change(row)));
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

void print_lines(struct output *output, struct rows *rows)
{
    sort_rows(output, rows->items, rows->count, sizeof(*rows->items));
    if (output->format == FORMAT_JSON)
        print_json(rows, output->file);
    else if (rows->count)
        print_rows(output, rows->items, rows->count, sizeof(*rows->items));
    flush_stdout();
}

/* False as soon as nobody reads, so that `| head` ends at once, even with nothing to print. */
static bool wait_for_step(struct watch *watch)
{
    struct pollfd events[] = {{STDOUT_FILENO}, {watch->follower.news, POLLIN}};

    while (poll_until(events, LENGTH(events), watch->due)) {
        if (events[0].revents)
            return false;
        follower_notice(&watch->follower);
    }
    return true;
}

void stream_lines(struct watch *watch, struct output *output)
{
    for (;;) {
        if (watch->answer.increase.window)
            print_lines(output, &watch->rows);
        if (watch_is_over(watch) || !wait_for_step(watch))
            return;
        watch_step(watch);
    }
}
