/* ctr-watch: values and rates as they change, on a full screen or as lines. */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/request/options.h"
#include "ctr-watch/screen/screen.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static void json_add_row(struct text *text, const struct row *row)
{
    text_add_char(text, '{');
    json_add_time(text, "time", row->answer->present.time);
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

    each_pointer(row, *rows) {
        json_add_row(&text, row);
        text_write(&text, file);
    }
    text_release(&text);
}

static void print_lines(struct output *output, struct rows *rows)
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

/* Prints the latest rows and all that follow, until the count is reached or the reader goes. */
static void stream_lines(struct watch *watch, struct output *output)
{
    for (;;) {
        if (watch->answer.increase.window)
            print_lines(output, &watch->rows);
        if (watch_is_over(watch) || !wait_for_step(watch))
            return;
        watch_step(watch);
    }
}

static void refuse_stdin(const struct ctr_words *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!strcmp(paths->items[i], "-"))
            die("--from -: stdin can be read only once; name a file or a directory");
}

/* Any option about the shape of lines asks for lines. */
static bool wants_screen(const struct output *output)
{
    return !output->format_given && !output->wanted_columns && output->headings == HEADINGS_AUTO &&
           isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static void read_options(struct watch *watch, struct output *output, int argc, char **argv)
{
    const struct command_option options[] = {
        {'i', "interval", "DURATION", "sample this often; the default is 1s", take_duration,
         &watch->interval},
        {'c', "count", "COUNT", "stop after COUNT intervals", take_count, &watch->count},
        SPAN_OPTIONS(&watch->request),
        BY_OPTION(&watch->request),
        EXPR_OPTION(&watch->request),
        REQUEST_OPTIONS(&watch->request),
        KIND_OPTION(&watch->request),
        FORMAT_OPTIONS(output, "table, tsv or json"),
        COLUMN_OPTIONS(output),
        SORT_OPTION(output),
        {0},
    };
    const struct command command = {
        .usage = "[options] [SELECTOR...]",
        .summary = "Show values and rates as they change: a screen on a terminal, lines in a pipe.",
        .options = options,
        .more_help = COLUMN_HELP(watch_columns),
        .manual = "ctr-watch(1)",
    };

    request_complete(&watch->request, parse_options(&command, argc, argv));
    refuse_stdin(&watch->request.paths);
    if (watch->interval < MILLISECOND || watch->interval > DAY)
        die("--interval must be from 1ms to 1d");
}

int main(int argc, char **argv)
{
    static struct watch watch;
    struct output output = {
        .columns = watch_columns,
        .default_columns = "TIME,PROGRAM,NAME,VALUE,RATE",
        .formats = FORMATS_USUAL,
    };

    watch.interval = SECOND;
    read_options(&watch, &output, argc, argv);
    bool on_screen = wants_screen(&output);

    output_prepare(&output);
    on_screen = on_screen && screen_open();
    watch_start(&watch);

    if (on_screen)
        screen_run(&watch, &output);
    else
        stream_lines(&watch, &output);
    /* The screen is wiped when it ends, so a count would otherwise leave nothing to look at. */
    if (on_screen && watch_is_over(&watch))
        print_lines(&output, &watch.rows);
    return finish(watch.matched ? 0 : watch.unmatched_status);
}
