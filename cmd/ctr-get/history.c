/* Collects the steps of a history as lines, and prints them. */
#include "ctr-get/history.h"

#include "common/ask/ask.h"
#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/report.h"
#include "ctr-get/chart.h"

#include <stdlib.h>
#include <string.h>

struct history_lines {
    struct get_options *options;
    struct number_lines lines;
    struct ctr_snapshot warnings;
    bool *matched;     /* for each item: whether some step had its series */
    bool any_matched;  /* lines start then */
    bool keys_existed; /* some step had every label key that was asked for */
    struct ctr_error missing_key;
    int64_t last_time; /* of the step before */
    int64_t covered;   /* by all steps so far */
    int64_t interval;  /* the length of the latest that was no gap */
};

static void note_matches(struct history_lines *history, const struct answer *step,
                         const struct groups *groups)
{
    const struct get_options *options = history->options;

    for (size_t item = 0; item < item_count(options); item++) {
        const struct ctr_selector *selector = item_selector(options, item);

        each_item(group, groups->list) {
            if (selector ? group_row(groups, group, selector).series != NULL
                         : program_has_terms(groups, group, item_expression(options, item))) {
                history->matched[item] = true;
                history->any_matched = true;
            }
        }
    }
    if (!history->keys_existed)
        history->keys_existed = !check_keys_exist(step, &options->request, &history->missing_key);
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

/* The text's last use: it moves to the lines' memory. NULL if it is empty. */
static const char *keep_note(struct history_lines *history, struct text *note)
{
    const char *kept = NULL;

    if (note->length)
        kept = must(ctr_pool_copy(&history->lines.pool, note->data, note->length + 1));
    text_release(note);
    return kept;
}

/* Only the marks of the programs shown. tsv has no place for them, so they go to stderr. */
static const char *note_marks(struct history_lines *history, const struct ctr_snapshot *sample)
{
    struct text note = {0};

    for (size_t i = 0; i < sample->mark_count; i++)
        if (has_series(sample, sample->marks[i].origin->program))
            add_mark(&note, &sample->marks[i], history->options->output.format);
    return keep_note(history, &note);
}

static void add_gap(struct history_lines *history, const struct answer *step)
{
    int64_t middle = history->last_time / 2 + step->present.time / 2;
    struct number_line *line = add_line(&history->lines, history->options, middle, NULL);
    struct text note = {0};
    char length[NUMBER_SIZE];

    text_printf(&note, "no samples for %s", format_duration(length, (double)step->increase.window));
    line->gap = true;
    line->note = keep_note(history, &note);
}

/* The first step has no span, so it gets a line only if that has a number, as a rate has not. */
static void add_step(struct history_lines *history, const struct answer *step,
                     const struct groups *groups)
{
    struct number_lines *lines = &history->lines;

    if (step->gap)
        add_gap(history, step);
    size_t first = lines->list.count;

    each_item(group, groups->list)
        if (!add_group_line(lines, history->options, step->present.time, groups, group) &&
            !step->increase.window)
            lines->list.count--;
    if (lines->list.count > first)
        lines->list.items[first].note = note_marks(history, &step->present);
}

static void take_step(void *context, struct answer *step)
{
    struct history_lines *history = context;
    struct groups groups = {0};

    /* An expression is over each step, as it would be over a window. */
    step->windowed = !history->options->total;
    answer_group(step, &history->options->request);
    add_up(&groups, history->options, step);
    report_warnings(answer_values(step));
    note_matches(history, step, &groups);
    if (history->any_matched)
        add_step(history, step, &groups);
    groups_release(&groups);
    history->covered += step->increase.window;
    history->last_time = step->present.time;
    if (!step->gap)
        history->interval = step->increase.window;
}

static void print_json(const struct get_options *options, const struct number_lines *lines)
{
    struct text text = {0};

    each_pointer(line, lines->list) {
        text_add_char(&text, '{');
        json_add_time(&text, "time", line->time);
        json_add_bool(&text, "gap", line->gap);
        if (options->request.by.count)
            json_add_labels(&text, line->labels);
        json_add_key(&text, options->rate ? "rates" : "values");
        for (size_t item = 0; item < item_count(options); item++) {
            text_add(&text, item ? ", " : "[");
            text_add_json_number(&text, line->numbers[item]);
        }
        text_printf(&text, "], \"marks\": [%s]}\n", line->note && !line->gap ? line->note : "");
        text_write(&text, options->output.file);
    }
    text_release(&text);
}

/* A series that is newer than the last sample is no mistake of the user's. */
static int report_missing(struct request *request, const struct ctr_selector *selector)
{
    struct ctr_snapshot now = {0};
    struct ctr_error ignored;

    client_snapshot(request, REQUEST_TOTALS, (struct period){0}, &now, &ignored);
    bool exists = ctr_snapshot_has_match(&now, selector);

    ctr_snapshot_release(&now);
    if (!exists)
        return report_no_match(request, selector);
    warning("'%s': countd has too few samples of it %s", selector->text,
            request->period.until ? "in that range" : "so far");
    return EXIT_NO_MATCH;
}

static int print_all(struct history_lines *history)
{
    struct get_options *options = history->options;
    int64_t window = options->request.period.window;

    for (size_t item = 0; item < item_count(options); item++) {
        const struct ctr_selector *selector = item_selector(options, item);

        if (!history->matched[item] || !history->lines.list.count)
            return report_missing(&options->request,
                                  selector ? selector
                                           : &item_expression(options, item)->terms->selector);
    }
    if (!history->keys_existed)
        die("%s", history->missing_key.text);
    /* Even a whole window has part of an interval before its first sample, and after its last. */
    if (history->covered + 2 * history->interval < window)
        warn_of_coverage(&history->warnings, history->covered, window);
    report_warnings(&history->warnings);
    if (options->output.format == FORMAT_JSON)
        print_json(options, &history->lines);
    else
        print_number_lines(options, &history->lines);
    if (options->output.format == FORMAT_TABLE)
        draw_charts(options, &history->lines);
    return EXIT_SUCCESS;
}

/* How much of the period countd has, or 0 if it cannot say. */
static int64_t length_in_history(struct request *request)
{
    const struct period *period = &request->period;
    int64_t now = wall_clock();
    int64_t end = period->until && period->until < now ? period->until : now;
    struct period start = {.ago = period->since ? now - period->since : period->window};
    struct ctr_snapshot first = {0};
    struct ctr_error ignored; /* asking for the history itself will report it */

    if (!start.ago)
        start.ago = ALL_HISTORY;
    int result = client_snapshot(request, REQUEST_TOTALS, start, &first, &ignored);
    int64_t length = result ? 0 : end - first.time;

    ctr_snapshot_release(&first);
    return length;
}

int print_history(struct get_options *options)
{
    struct request *request = &options->request;
    struct history_lines history = {options,
                                    .matched = allocate(item_count(options), sizeof(bool))};
    struct ctr_error error;

    if (options->output.format == FORMAT_TABLE && !request->period.step)
        request->period.step =
            round_step(length_in_history(request), chart_width(options->output.file));
    int result = ask_for_history(request, take_step, &history, &history.warnings, &error);

    report_warnings(&history.warnings);
    if (result)
        die("%s", error.text);
    int status = print_all(&history);

    ctr_snapshot_release(&history.warnings);
    number_lines_release(&history.lines);
    free(history.matched);
    return status;
}
