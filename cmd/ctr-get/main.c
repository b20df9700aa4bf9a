/* ctr-get: one bare number for each selector. */
#include "get.h"

#include "common/client.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/message.h"
#include "read/merge.h"

#include <errno.h>
#include <stdlib.h>

bool add_up(const struct request *request, struct ctr_snapshot *snapshot,
            const struct ctr_selector *selector, struct ctr_series *total)
{
    struct ctr_error error;
    int result =
        ctr_snapshot_total(snapshot, selector, request->sum, &snapshot->pool, total, &error);

    if (result == -ENOENT)
        return false;
    if (result)
        die("'%s': %s%s", selector->text, error.text,
            result == -ENOTUNIQ ? ": --sum adds them up, and ctr-ls lists them" : "");
    if (request->rate && total->kind != CTR_KIND_GAUGE &&
        !ctr_statistic_accumulates(selector->statistic, total->kind))
        die("'%s': that statistic has no rate", selector->text);
    return true;
}

static void add_answer(struct text *lines, const struct request *request,
                       const struct ctr_selector *selector, const struct cell *cell)
{
    bool json = request->output.format == FORMAT_JSON;

    if (json) {
        text_add_char(lines, '{');
        json_add_text(lines, "selector", selector->text);
        json_add_key(lines, request->rate ? "rate" : "value");
    }
    text_add_cell(lines, cell, request->output.format == FORMAT_TABLE, true);
    text_add(lines, json ? "}\n" : "\n");
}

static int answer(struct text *lines, const struct request *request, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start, const struct ctr_selector *selector)
{
    struct ctr_series total, before;

    if (!add_up(request, snapshot, selector, &total)) {
        warn_unpublished(snapshot);
        return report_no_match(&request->query, selector);
    }
    struct cell cell = statistic_cell(selector->statistic, total.kind, &total.reading);

    if (cell.type == CELL_EMPTY) {
        warning("'%s' is not known: %s", selector->text,
                selector->statistic.type == CTR_STAT_PREEMPTED ? "the program needs CTR_PREEMPT=1"
                : total.reading.value                          ? "the source does not hold it"
                                                               : "nothing was observed");
        return EXIT_NO_MATCH;
    }
    if (request->rate && !snapshot->window)
        die("countd has no history yet, so there is no rate");
    if (request->rate && total.kind == CTR_KIND_GAUGE && add_up(request, start, selector, &before))
        cell.integer = ctr_value_subtract(cell.integer, before.reading.value);
    if (request->rate)
        cell = REAL_CELL(CELL_REAL, (double)cell.integer * SECOND / (double)snapshot->window);
    add_answer(lines, request, selector, &cell);
    return EXIT_SUCCESS;
}

static void take_snapshot(const struct request *request, struct ctr_snapshot *snapshot,
                          struct ctr_snapshot *start)
{
    struct ctr_error error;
    int result = 0;

    if (request->total)
        result = client_totals(&request->query, 0, snapshot, &error);
    else if (request->rate || request->query.window)
        query_window(&request->query, snapshot, request->rate ? start : NULL);
    else
        query_present(&request->query, snapshot);
    if (result)
        die_of_countd(result, "--total", &error);
}

/* All or nothing, so that a script never takes one selector's number for another's. */
static int print_numbers(const struct request *request)
{
    const struct ctr_selectors *selectors = &request->query.filter.selectors;
    struct ctr_snapshot snapshot = {0}, start = {0};
    struct text lines = {0};
    int status = EXIT_SUCCESS;

    take_snapshot(request, &snapshot, &start);
    for (size_t i = 0; i < selectors->count && !status; i++)
        status = answer(&lines, request, &snapshot, &start, &selectors->items[i]);
    if (!status)
        text_write(&lines, stdout);
    text_release(&lines);
    ctr_snapshot_release(&snapshot);
    ctr_snapshot_release(&start);
    return status;
}

static void check_request(const struct request *request)
{
    const struct query *query = &request->query;

    if (!query->filter.selectors.count)
        die("expected a selector, such as cache.hits: ctr-ls lists them");
    if (request->output.headings == HEADINGS_ON && !request->history)
        die("--headings is for the lines of --history");
    if (request->total && !request->history && (request->rate || query->window))
        die("--total and %s exclude each other", request->rate ? "--rate" : "-w");
    if ((request->total || request->history) && (query->direct || query->paths.count))
        die("%s comes from countd, so it excludes %s", request->total ? "--total" : "--history",
            query->direct ? "--direct" : "--from");
}

static struct request request = {.output.formats = FORMATS_USUAL};

static const struct command_option options[] = {
    {0, "rate", NULL, "the increase per second, over 1s or -w", take_flag, &request.rate},
    WINDOW_OPTION(&request.query),
    {0, "history", NULL, "a line for each of countd's samples", take_flag, &request.history},
    {0, "total", NULL, "since countd first saw it, with ended processes", take_flag,
     &request.total},
    {0, "sum", NULL, "add up a selector's matches, though names differ", take_flag, &request.sum},
    QUERY_OPTIONS(&request.query),
    FORMAT_OPTIONS(&request.output, "table, tsv or json"),
    HEADING_OPTIONS(&request.output),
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

    query_prepare(&request.query, parse_options(&command, argc, argv));
    check_request(&request);
    if (request.history) {
        output_prepare(&request.output);
        return finish(print_history(&request));
    }
    if (!request.output.format_given)
        request.output.format = FORMAT_TSV;
    return finish(print_numbers(&request));
}
