/* Collects the steps of a history as lines, and prints them. */
#include "ctr-get/get.h"

#include "common/ask/evaluate.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/loss.h"
#include "common/format/names.h"
#include "common/print/report.h"
#include "ctr-get/svg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct history_lines {
    struct get_options *options;
    struct number_lines lines;
    struct plot plot;           /* its marks and gaps, for svg */
    const struct answer *whole; /* which has every program's marks before the first step comes */
    size_t marks_passed;
    bool *matched;     /* for each item: whether some step had its series */
    bool any_matched;  /* lines start then */
    bool keys_existed; /* some step had every label key that was asked for */
    struct ctr_error missing_key;
    int64_t last_time; /* of the step before */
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

static const char *keep_text(struct history_lines *history, struct text *text)
{
    const char *kept = NULL;

    if (text->length)
        kept = pool_strdup(&history->lines.pool, text->data);
    text_release(text);
    return kept;
}

/* tsv has no place for a mark, so there it goes to stderr. */
static void add_mark(struct history_lines *history, struct text *note,
                     const struct ctr_mark_entry *mark)
{
    enum format format = history->options->output.format;

    if (note->length)
        text_add(note, ", ");
    if (format == FORMAT_JSON) {
        json_add_mark(note, mark);
    } else if (format == FORMAT_TSV) {
        text_add_mark(note, mark);
        warning("mark: %s", note->data);
        text_clear(note);
    } else {
        text_printf(note, "%s: %s", mark->origin->program, mark->text);
    }
    if (format == FORMAT_SVG)
        APPEND(&history->plot.marks, (struct plot_mark){mark->time, keep_text(history, note)});
}

static bool has_series(const struct ctr_snapshot *sample, const char *program)
{
    ctr_each_series(series, sample)
        if (!strcmp(series->origin->program, program))
            return true;
    return false;
}

/*
 * The marks since the step before: those of the programs shown, and those of ctr-put, which is what
 * marks a deploy. The first step has no span, and has those of its own sample.
 */
static const char *note_marks(struct history_lines *history, const struct answer *step)
{
    const struct ctr_snapshot *marks = &history->whole->marks, *sample = &step->present;
    struct text note = {0};

    for (size_t i = 0; !step->increase.window && i < sample->mark_count; i++)
        if (has_series(sample, sample->marks[i].origin->program))
            add_mark(history, &note, &sample->marks[i]);
    for (; history->marks_passed < marks->mark_count; history->marks_passed++) {
        const struct ctr_mark_entry *mark = &marks->marks[history->marks_passed];

        if (mark->time > sample->time)
            break;
        if (mark->origin->lasting || has_series(sample, mark->origin->program))
            add_mark(history, &note, mark);
    }
    return keep_text(history, &note);
}

static void add_gap(struct history_lines *history, const struct answer *step)
{
    int64_t middle = history->last_time / 2 + step->present.time / 2;
    struct number_line *line = add_line(&history->lines, history->options, middle, NULL);
    char length[NUMBER_SIZE];

    line->gap = true;
    line->note = pool_printf(&history->lines.pool, "no samples for %s",
                             format_duration(length, (double)step->increase.window));
    APPEND(&history->plot.gaps, (struct plot_gap){history->last_time, step->present.time});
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
        lines->list.items[first].note = note_marks(history, step);
}

static void take_step(void *context, struct answer *step)
{
    struct history_lines *history = context;
    struct groups groups = {0};

    add_up(&groups, history->options, step);
    report_warnings(answer_values(step));
    note_matches(history, step, &groups);
    if (history->any_matched)
        add_step(history, step, &groups);
    groups_release(&groups);
    history->last_time = step->present.time;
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

/* The step that has a gap gets no point, which would claim to know the time with no samples. */
static void add_curve(struct plot *plot, const struct get_options *options,
                      struct number_lines *lines, size_t item, const char *const *labels)
{
    struct curve curve = {.unit.per_second = options->rate && item_selector(options, item)};
    struct text title = {0};
    int64_t step_time = 0; /* of the latest line */
    bool has_number = false, is_in_step = false, was_gap = false, ends_gap = false;

    each_pointer(line, lines->list) {
        /* A group that a step lacks is not joined across it. */
        if (line->gap || (line->time != step_time && !is_in_step))
            APPEND(&curve.points, (struct plot_point){step_time, NAN, NAN, NAN});
        if (line->time != step_time) {
            is_in_step = false;
            ends_gap = was_gap;
        }
        step_time = line->time;
        was_gap = line->gap;
        if (line->gap || ends_gap || ctr_labels_compare(line->labels, labels))
            continue;
        const struct band *band = &line->bands[item];
        double value = isnan(band->mean) ? cell_real(&line->numbers[item]) : band->mean;

        APPEND(&curve.points, (struct plot_point){line->time, isfinite(value) ? value : NAN,
                                                  band->low, band->high});
        if (isfinite(value)) {
            curve.unit.measure = line->numbers[item].unit;
            has_number = true;
        }
        is_in_step = true;
    }
    text_add_title(&title, options, item, labels);
    if (!has_number)
        text_add(&title, " (no numbers)");
    curve.title = pool_strdup(&lines->pool, title.data);
    APPEND(&plot->curves, curve);
    text_release(&title);
}

static void add_warnings(struct plot *plot, struct ctr_pool *pool, const struct ctr_snapshot *range)
{
    struct text sentence = {0};

    ctr_each_loss(loss, range) {
        text_clear(&sentence);
        text_add_loss(&sentence, loss);
        APPEND(&plot->warnings, pool_strdup(pool, sentence.data));
    }
    for (const struct ctr_warning *each = range->warnings; each; each = each->next)
        APPEND(&plot->warnings, each->text);
    text_release(&sentence);
}

/* The plot has its marks and gaps already. It gets the rest, whose text is the lines'. */
static void print_svg(const struct get_options *options, struct number_lines *lines,
                      struct plot *plot, const struct answer *whole)
{
    struct label_sets groups = {0};
    struct text document = {0};

    plot->since = whole->coverage.since;
    plot->until = whole->coverage.until;
    list_groups(&groups, lines);
    for (size_t item = 0; item < item_count(options); item++)
        each_item(labels, groups)
            add_curve(plot, options, lines, item, labels);
    add_warnings(plot, &lines->pool, answer_values(whole));
    text_add_svg(&document, plot);
    text_write(&document, options->output.file);
    text_release(&document);
    free(groups.items);
}

/* A series that is newer than the last sample is no mistake of the user's. */
static int report_missing(const struct request *request, const struct answer *whole,
                          const struct ctr_selector *selector)
{
    if (!ctr_snapshot_has_match(&whole->absent, selector))
        return report_no_match(request, whole, selector);
    warning("'%s': countd has too few samples of it %s", selector->text,
            request->period.until ? "in that range" : "so far");
    return EXIT_NO_MATCH;
}

static int print_all(struct history_lines *history, const struct answer *whole)
{
    struct get_options *options = history->options;

    for (size_t item = 0; item < item_count(options); item++) {
        const struct ctr_selector *selector = item_selector(options, item);

        if (!history->matched[item] || !history->lines.list.count)
            return report_missing(&options->request, whole,
                                  selector ? selector
                                           : &item_expression(options, item)->terms->selector);
    }
    if (!history->keys_existed)
        die("%s", history->missing_key.text);
    if (options->output.format == FORMAT_JSON)
        print_json(options, &history->lines);
    else if (options->output.format == FORMAT_SVG)
        print_svg(options, &history->lines, &history->plot, whole);
    else
        print_number_lines(options, &history->lines);
    if (options->output.format == FORMAT_TABLE)
        draw_charts(options, &history->lines);
    return EXIT_SUCCESS;
}

int print_history(struct get_options *options)
{
    struct request *request = &options->request;
    struct answer whole = {0};
    struct history_lines history = {options, .whole = &whole,
                                    .matched = allocate(item_count(options), sizeof(bool))};

    if (options->output.format == FORMAT_TABLE)
        request->period.steps = (int64_t)chart_width(options->output.file);
    if (options->output.format == FORMAT_SVG)
        request->period.steps = SVG_STEPS;
    request->period.round_steps = request->period.steps > 0;
    request->marks = true;
    request->take_step = take_step;
    request->step_context = &history;
    request->step_totals = options->total;
    ask_or_die(request, &whole);
    int status = print_all(&history, &whole);

    answer_release(&whole);
    number_lines_release(&history.lines);
    plot_release(&history.plot);
    free(history.matched);
    return status;
}
