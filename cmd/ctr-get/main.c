/* ctr-get: one bare number for each selector. */
#include "get.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/format/json.h"
#include "common/query/client.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <stdlib.h>

bool add_up(const struct get *get, struct ctr_snapshot *snapshot,
            const struct ctr_selector *selector, struct ctr_series *total)
{
    struct ctr_error error;
    int result = ctr_snapshot_total(snapshot, selector, get->sum, &snapshot->pool, total, &error);

    if (result == -ENOENT)
        return false;
    if (result)
        die("'%s': %s%s", selector->text, error.text,
            result == -ENOTUNIQ ? ": --sum adds them up, and ctr-ls lists them" : "");
    if (get->rate && total->kind != CTR_KIND_GAUGE &&
        !ctr_statistic_accumulates(selector->statistic, total->kind))
        die("'%s': that statistic has no rate", selector->text);
    return true;
}

static void add_answer(struct text *lines, const struct get *get,
                       const struct ctr_selector *selector, const struct cell *cell)
{
    bool json = get->output.format == FORMAT_JSON;

    if (json) {
        text_add_char(lines, '{');
        json_add_text(lines, "selector", selector->text);
        json_add_key(lines, get->rate ? "rate" : "value");
    }
    text_add_cell(lines, cell, get->output.format == FORMAT_TABLE, true);
    text_add(lines, json ? "}\n" : "\n");
}

static int answer(struct text *lines, const struct get *get, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start, const struct ctr_selector *selector)
{
    struct ctr_series total, before;

    if (!add_up(get, snapshot, selector, &total)) {
        warn_unpublished(snapshot);
        return report_no_match(&get->request, selector);
    }
    struct cell cell = statistic_cell(selector->statistic, &total, &total.reading);

    if (cell.type == CELL_EMPTY) {
        warning("'%s' is not known: %s", selector->text,
                selector->statistic.type == CTR_STAT_PREEMPTED ? "the program needs CTR_PREEMPT=1"
                : total.reading.value                          ? "the source does not hold it"
                                                               : "nothing was observed");
        return EXIT_NO_MATCH;
    }
    if (get->rate && !snapshot->window)
        die("countd has no history yet, so there is no rate");
    if (get->rate && total.kind == CTR_KIND_GAUGE && add_up(get, start, selector, &before))
        cell.integer = ctr_value_subtract(cell.integer, before.reading.value);
    if (get->rate)
        cell = REAL_CELL(CELL_REAL, (double)cell.integer * SECOND / (double)snapshot->window);
    add_answer(lines, get, selector, &cell);
    return EXIT_SUCCESS;
}

static void take_snapshot(const struct get *get, struct ctr_snapshot *snapshot,
                          struct ctr_snapshot *start)
{
    struct ctr_error error;
    int result = 0;

    if (get->total)
        result = client_totals(&get->request, 0, snapshot, &error);
    else if (get->rate || get->request.period.window)
        query_window(&get->request, snapshot, get->rate ? start : NULL);
    else
        query_present(&get->request, snapshot);
    if (result)
        die_of_countd(result, "--total", &error);
}

/* All or nothing, so that a script never takes one selector's number for another's. */
static int print_numbers(const struct get *get)
{
    const struct ctr_selectors *selectors = &get->request.filter.selectors;
    struct ctr_snapshot snapshot = {0}, start = {0};
    struct text lines = {0};
    int status = EXIT_SUCCESS;

    take_snapshot(get, &snapshot, &start);
    for (size_t i = 0; i < selectors->count && !status; i++)
        status = answer(&lines, get, &snapshot, &start, &selectors->items[i]);
    if (!status)
        text_write(&lines, stdout);
    text_release(&lines);
    ctr_snapshot_release(&snapshot);
    ctr_snapshot_release(&start);
    return status;
}

static void check_request(const struct get *get)
{
    const struct request *request = &get->request;

    if (!request->filter.selectors.count)
        die("expected a selector, such as cache.hits: ctr-ls lists them");
    if (get->output.headings == HEADINGS_ON && !get->history)
        die("--headings is for the lines of --history");
    if (get->total && !get->history && (get->rate || request->period.window))
        die("--total and %s exclude each other", get->rate ? "--rate" : "-w");
    if ((get->total || get->history) && (request->direct || request->paths.count))
        die("%s comes from countd, so it excludes %s", get->total ? "--total" : "--history",
            request->direct ? "--direct" : "--from");
}

static struct get get = {.output.formats = FORMATS_USUAL};

static const struct command_option options[] = {
    {0, "rate", NULL, "the increase per second, over 1s or -w", take_flag, &get.rate},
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
    check_request(&get);
    if (get.history) {
        output_prepare(&get.output);
        return finish(print_history(&get));
    }
    if (!get.output.format_given)
        get.output.format = FORMAT_TSV;
    return finish(print_numbers(&get));
}
