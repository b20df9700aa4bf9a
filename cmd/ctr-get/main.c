/* ctr-get: one bare number for each selector. */
#include "common/base/message.h"
#include "common/request/options.h"
#include "ctr-get/get.h"

static struct get_options get = {
    .request = {.by_program = true,
                .adds_labels = true,
                .across_programs = true,
                .merges_alike = true},
    .output.formats = FORMATS_USUAL | 1U << FORMAT_SVG,
};

static const struct command_option options[] = {
    {0, "rate", NULL, "the increase per second, over 1s or the range", take_flag, &get.rate},
    SPAN_OPTIONS(&get.request),
    AT_OPTION(&get.request),
    {0, "total", NULL, "since countd first saw it, with ended processes", take_flag, &get.total},
    {0, "history", NULL, "a line for each of countd's samples", take_flag, &get.history},
    STEP_OPTION(&get.request),
    BY_OPTION(&get.request),
    EXPR_OPTION(&get.request),
    {0, "sum", NULL, "add up a selector's matches, though names differ", take_flag,
     &get.request.several_names},
    REQUEST_OPTIONS(&get.request),
    KIND_OPTION(&get.request),
    FORMAT_OPTIONS(&get.output, "table, tsv or json; or svg, for --history"),
    HEADING_OPTIONS(&get.output),
    {0},
};

static void check_options(void)
{
    const struct request *request = &get.request;

    if (!item_count(&get))
        die("expected a selector, such as cache.hits: ctr-ls lists them");
    if (get.rate && !request->filter.selectors.count)
        die("--rate is for selectors: in an expression, write rate(SELECTOR)");
    if (get.output.headings == HEADINGS_ON && !get.history && !request->by.count)
        die("--headings is for the lines of --history and --by");
    if (get.output.format == FORMAT_SVG && !get.history)
        die("--format svg is a chart over time: add --history");
    if (request->period.step && !get.history)
        die("--step is for --history");
    if (get.history && period_is_moment(&request->period))
        die("--history takes a range, not --at: say --since or --until");
}

int main(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] SELECTOR...\n[options] -x EXPR...",
        .summary = "Print one number for each selector or expression.",
        .options = options,
        .manual = "ctr-get(1)",
    };
    char **selectors = parse_options(&command, argc, argv);

    get.request.rates = get.rate;
    request_complete(&get.request, selectors);
    check_options();
    if (get.history)
        get.request.type = REQUEST_HISTORY;
    else if (get.total)
        request_totals(&get.request);
    if (get.history || get.request.by.count) {
        check_line_width(&get);
        output_prepare(&get.output);
    } else if (!get.output.format_given) {
        /* A bare number stays bare on a terminal too. */
        get.output.format = FORMAT_TSV;
    }
    return finish(get.history ? print_history(&get) : print_numbers(&get));
}
