/* ctr-get: one bare number for each selector. */
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/print/report.h"
#include "common/query/options.h"
#include "ctr-get/history.h"

#include <stdlib.h>

static void add_line(struct text *lines, const struct get_options *options,
                     const struct ctr_selector *selector, struct cell cell)
{
    if (options->output.format != FORMAT_JSON) {
        text_add_cell(lines, &cell, options->output.format == FORMAT_TABLE, true);
        text_add_char(lines, '\n');
        return;
    }
    text_add_char(lines, '{');
    json_add_text(lines, "selector", selector->text);
    json_add_key(lines, options->request.rates ? "rate" : "value");
    text_add_json_number(lines, cell);
    text_add(lines, "}\n");
}

static const char *why_unknown(const struct row *row)
{
    if (row->statistic.type == CTR_STAT_PREEMPTED)
        return "the program needs CTR_PREEMPT=1";
    return row_reading(row)->value ? "the source does not hold it" : "nothing was observed";
}

/* Returns the exit status. */
static int add_number(struct text *lines, const struct get_options *options, struct answer *answer,
                      const struct ctr_selector *selector)
{
    struct row row = add_up(options, answer, selector);

    if (!row.series)
        return report_no_match(&options->request, selector);
    struct number number = options->request.rates ? row_rate(&row) : row_value(&row);

    if (number.type == NUMBER_NONE) {
        warning("'%s' is not known: %s", selector->text, why_unknown(&row));
        return EXIT_NO_MATCH;
    }
    add_line(lines, options, selector, number_cell(number));
    return EXIT_SUCCESS;
}

/* All or nothing, so that a script never takes one selector's number for another's. */
static int print_numbers(struct get_options *options)
{
    const struct ctr_selectors *selectors = &options->request.filter.selectors;
    struct answer answer = {0};
    struct text lines = {0};
    int status = EXIT_SUCCESS;

    ask_or_die(&options->request, &answer);
    for (size_t i = 0; i < selectors->count && !status; i++)
        status = add_number(&lines, options, &answer, &selectors->items[i]);
    if (!status)
        text_write(&lines, stdout);
    text_release(&lines);
    answer_release(&answer);
    return status;
}

static void check_options(const struct get_options *options)
{
    const struct request *request = &options->request;

    if (!request->filter.selectors.count)
        die("expected a selector, such as cache.hits: ctr-ls lists them");
    if (options->output.headings == HEADINGS_ON && !options->history)
        die("--headings is for the lines of --history");
    if (options->total && !options->history && (request->rates || request->period.window))
        die("--total and %s exclude each other", request->rates ? "--rate" : "-w");
    if ((options->total || options->history) && !request_allows_countd(request))
        die("%s comes from countd, so it excludes %s", options->total ? "--total" : "--history",
            request->direct ? "--direct" : "--from");
}

static struct get_options get = {.output.formats = FORMATS_USUAL};

static const struct command_option options[] = {
    {0, "rate", NULL, "the increase per second, over 1s or -w", take_flag, &get.request.rates},
    PERIOD_OPTIONS(&get.request),
    {0, "history", NULL, "a line for each of countd's samples", take_flag, &get.history},
    {0, "total", NULL, "since countd first saw it, with ended processes", take_flag, &get.total},
    {0, "sum", NULL, "add up a selector's matches, though names differ", take_flag, &get.sum},
    REQUEST_OPTIONS(&get.request),
    FORMAT_OPTIONS(&get.output, "table, tsv or json"),
    HEADING_OPTIONS(&get.output),
    {0},
};

int main(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] SELECTOR...",
        .summary = "Print one number for each selector.",
        .options = options,
        .manual = "ctr-get(1)",
    };

    request_complete(&get.request, parse_options(&command, argc, argv));
    check_options(&get);
    if (get.history) {
        get.request.type = REQUEST_HISTORY;
        output_prepare(&get.output);
        return finish(print_history(&get));
    }
    if (get.total)
        get.request.type = REQUEST_TOTALS;
    else if (get.request.rates)
        get.request.type = REQUEST_INCREASE;
    if (!get.output.format_given)
        get.output.format = FORMAT_TSV;
    return finish(print_numbers(&get));
}
