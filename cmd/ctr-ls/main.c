/* ctr-ls: a row for each series, or for each arena. */
#include "histogram.h"
#include "slowest.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/print/listing.h"
#include "common/print/report.h"
#include "common/request/options.h"

#include <stdlib.h>

static struct request request;
static struct output output = {
    .columns = series_columns,
    .default_columns = SERIES_COLUMNS,
    .formats = FORMATS_USUAL | 1U << FORMAT_PROMETHEUS,
};
static bool rate, sum, arenas, histogram, slowest;

static const struct command_option options[] = {
    {0, "rate", NULL, "increases per second, over 1s or the range", take_flag, &rate},
    SPAN_OPTIONS(&request),
    AT_OPTION(&request),
    {0, "sum", NULL, "add up each program's processes", take_flag, &sum},
    BY_OPTION(&request),
    EXPR_OPTION(&request),
    {0, "arenas", NULL, "list arenas, ended ones too, in place of series", take_flag, &arenas},
    {0, "histogram", NULL, "draw each histogram and timer", take_flag, &histogram},
    {0, "slowest", NULL, "list the slowest spans of each timer", take_flag, &slowest},
    REQUEST_OPTIONS(&request),
    KIND_OPTION(&request),
    FORMAT_OPTIONS(&output, "table, tsv, json or prometheus"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static void check_options(void)
{
    bool text = output_format(&output) <= FORMAT_TSV;
    bool grouped = sum || request.by_program;

    if (arenas && (grouped || histogram || request.type != REQUEST_PRESENT ||
                   !(text || output.format == FORMAT_JSON)))
        die("--arenas excludes --sum, --by, -x, --histogram, the past and --format prometheus");
    if (histogram && !text)
        die("--histogram draws text: the buckets are in the output of --json alone");
    if (histogram && (output.wanted_columns || output.wanted_order))
        die("--histogram draws no rows, so it excludes -o and --sort");
    if (request.type == REQUEST_INCREASE && output.format == FORMAT_PROMETHEUS)
        die("a range such as -w and --format prometheus exclude each other: Prometheus needs "
            "totals");
}

/* Each span names its own process, so a program's processes need no lists of their own. */
static void ask_for_slowest(void)
{
    const unsigned timers = 1U << CTR_KIND_TIMER;

    if (arenas || histogram || rate || request.expressions.count ||
        output.format == FORMAT_PROMETHEUS)
        die("--slowest excludes --arenas, --histogram, --rate, -x and --format prometheus");
    if (request.type == REQUEST_TOTALS)
        die("a moment has no spans: for the minute before it, say -w 1m --until '%s'",
            request.period.typed.at);
    if (request.filter.kinds && !(request.filter.kinds & timers))
        die("only timers have spans, so --slowest excludes other kinds");
    if (output.format == FORMAT_JSON && output.wanted_order)
        die("in JSON each timer's spans come slowest first, so --slowest excludes --sort there");
    request.filter.slowest = true;
    request.filter.kinds = timers;
    request.by_program = true;
    if (request.type == REQUEST_PRESENT)
        request.all = true;
    output.columns = slowest_columns;
    output.default_columns = SLOWEST_COLUMNS;
    if (!output.wanted_order)
        output.wanted_order = "DURATION";
}

static bool asks_for_series(void)
{
    return request.filter.selectors.count || request.filter.labels.count || request.filter.kinds;
}

/* With a selector or a label, only the arenas that have such a series. */
static void keep_arenas_alone(struct ctr_snapshot *snapshot)
{
    ctr_each_origin(origin, snapshot)
        origin->dropped = asks_for_series();
    ctr_each_series(series, snapshot)
        ((struct ctr_origin *)series->origin)->dropped = false;
    snapshot->series_count = 0;
    ctr_snapshot_drop(snapshot);
}

static void print_arenas(struct ctr_snapshot *snapshot)
{
    LIST(struct ctr_origin) rows = {0};

    keep_arenas_alone(snapshot);
    ctr_each_origin(origin, snapshot)
        APPEND(&rows, *origin);
    sort_rows(&output, rows.items, rows.count, sizeof(*rows.items));
    if (output.format == FORMAT_JSON) {
        struct ctr_snapshot view = *snapshot;

        for (size_t i = 0; i < rows.count; i++)
            rows.items[i].next = i + 1 < rows.count ? &rows.items[i + 1] : NULL;
        view.origins = rows.items;
        print_snapshot_json(&view, stdout);
    } else {
        print_rows(&output, rows.items, rows.count, sizeof(*rows.items));
    }
    free(rows.items);
}

/* A selector that matches nothing is only a warning if another matched. */
static int list(struct answer *answer)
{
    struct ctr_snapshot *snapshot = answer_values(answer);
    bool bare_arenas = arenas && !asks_for_series() && snapshot->origins;
    int status = bare_arenas ? EXIT_SUCCESS : report_unmatched(&request, answer);

    if (answer->lacking)
        die("%s", answer->lacking);
    if (snapshot->series_count)
        status = EXIT_SUCCESS;
    if (arenas) {
        print_arenas(snapshot);
    } else if (slowest) {
        print_slowest(&output, snapshot);
    } else if (!histogram) {
        print_answer(&output, answer, &request.filter.selectors);
    } else if (!draw_distributions(snapshot) && !status) {
        warning("no histogram or timer is among the series");
        status = EXIT_NO_MATCH;
    }
    return status;
}

int main(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] [SELECTOR...]",
        .summary = "List the series of running programs.",
        .options = options,
        .more_help = COLUMN_HELP(series_columns),
        .manual = "ctr-ls(1)",
    };
    /* Left for exit to free, which is quicker. */
    static struct answer answer;
    char **selectors = parse_options(&command, argc, argv);

    request.rates = rate;
    request_complete(&request, selectors);
    check_options();
    if (arenas) {
        request.all = true;
        output.columns = origin_columns;
        output.default_columns = ORIGIN_COLUMNS;
    }
    if (rate)
        output.default_columns = RATE_COLUMNS;
    if (slowest)
        ask_for_slowest();
    output_prepare(&output);
    /* Prometheus's format adds up processes itself, and keeps users apart. */
    if (sum && output.format != FORMAT_PROMETHEUS)
        request.by_program = true;
    request.keeps_unknown = output.format <= FORMAT_TSV;
    ask_or_die(&request, &answer);
    return finish(list(&answer));
}
