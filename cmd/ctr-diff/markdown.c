/*
 * A diff as Markdown, for a comment on a pull request. It opens with the verdict and with what
 * failed, and folds the rest away. GitHub refuses a comment of over 65,536 characters, so a section
 * that would pass its share of that is cut, and says how much is left out.
 */
#include "common/format/names.h"
#include "ctr-diff/report.h"

#include <math.h>
#include <stdlib.h>

/* In bytes. It leaves room for the lines that count what was cut, and for a user's heading. */
#define MAX_LENGTH 60000

/* For one limit. The table has them all. */
#define BREACHES_SHOWN 3

struct markdown {
    const struct output *output;
    const struct diff *diff;
    struct text page;
    struct text line; /* the one being written */
    struct text code; /* what is about to become a code span in that */
    size_t most;      /* how long the page may be by the end of the current section */
    size_t left_out;  /* lines of that section */
};

static const char *const signs[] = {
    [VERDICT_NEW] = "✅",         [VERDICT_HELD] = "✅",   [VERDICT_NOISE] = "✅",
    [VERDICT_UNSURE] = "⚠️", [VERDICT_BROKEN] = "❌", [VERDICT_TROUBLE] = "⚠️",
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void begin_section(struct markdown *markdown, int percent_of_page)
{
    markdown->most = (size_t)MAX_LENGTH * percent_of_page / 100;
    markdown->left_out = 0;
}

/* Once a line has not fitted, nor do the rest of its section. */
static void end_line(struct markdown *markdown)
{
    struct text *line = &markdown->line;

    text_add_char(line, '\n');
    if (markdown->left_out || markdown->page.length + line->length > markdown->most)
        markdown->left_out++;
    else
        text_add(&markdown->page, line->data);
    text_clear(line);
}

static void end_section(struct markdown *markdown, const char *what)
{
    if (markdown->left_out)
        text_printf(&markdown->page, "\n%zu more %s left out.\n", markdown->left_out, what);
}

/*
 * Moves printable text into the line, as a code span. There it can make no markup, link or mention,
 * once the two bytes that end a span and a table's cell are escaped.
 */
static void add_code(struct markdown *markdown)
{
    text_add_char(&markdown->line, '`');
    for (const char *at = markdown->code.data; *at; at++) {
        if (*at == '`' || *at == '|')
            text_printf(&markdown->line, "\\x%02x", (unsigned)*at);
        else
            text_add_char(&markdown->line, *at);
    }
    text_add_char(&markdown->line, '`');
    text_clear(&markdown->code);
}

/* Adds some words, and then a user's text as a code span. */
static void add_quoted(struct markdown *markdown, const char *words, const char *text)
{
    text_add(&markdown->line, words);
    text_add_printable(&markdown->code, text);
    add_code(markdown);
}

static void add_cell(struct markdown *markdown, const char *words, struct cell cell)
{
    text_add(&markdown->line, words);
    text_add_cell(&markdown->line, &cell, true, true);
}

static size_t count_limits(const struct diff *diff, enum verdict best, enum verdict worst)
{
    size_t count = 0;

    each_pointer(result, diff->results)
        count += result->verdict >= best && result->verdict <= worst;
    return count;
}

static void add_heading(struct markdown *markdown)
{
    const struct diff *diff = markdown->diff;
    size_t all = diff->results.count;
    size_t broken = count_limits(diff, VERDICT_BROKEN, VERDICT_BROKEN);
    size_t held = count_limits(diff, VERDICT_NEW, VERDICT_NOISE);
    struct text *page = &markdown->page;

    text_printf(page, "### %s ", signs[broken ? VERDICT_BROKEN : diff->verdict]);
    if (held == all)
        text_printf(page, "%zu of %zu limit%s held", held, all, plural(all));
    else if (broken)
        text_printf(page, "%zu of %zu limit%s broken", broken, all, plural(all));
    else
        text_printf(page, "%zu of %zu limit%s could not be judged", all - held, all, plural(all));
    text_add(page, "\n\n");
}

static void add_causes(struct markdown *markdown, const struct causes *causes)
{
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = &causes->items[i];

        text_printf(&markdown->line, "\n  - %s **", i == 0 ? causes->opening : "and");
        if (cause->function)
            text_add_printable(&markdown->code, cause->function);
        else
            text_add_cause_labels(&markdown->code, cause);
        add_code(markdown);
        add_cell(markdown, cause->delta > 0 ? "** (+" : "** (",
                 change_cell(&causes->total, cause->delta));
        text_add_char(&markdown->line, ')');
        if (cause->place)
            add_quoted(markdown, " at ", cause->place);
        if (cause->through)
            add_quoted(markdown, " through ", cause->through);
        if (cause->caller)
            add_quoted(markdown, " called from ", cause->caller);
    }
}

/* The size of the change comes first, since that is what a reader weighs. */
static void add_breach(struct markdown *markdown, const struct limit *limit,
                       const struct limit_check *check)
{
    const struct change *change = &check->change;
    struct cell name = change_name_cell(change);
    double percent = change_percent(change);
    bool is_plain = !isnan(percent) && has_changed(change) && change->after.run_count;

    text_printf(&markdown->line, "- %s ", signs[change->verdict]);
    if (is_plain && limit->on_change)
        text_printf(&markdown->line, "**%+.*f%%** ", fabs(percent) < 100, percent);
    text_add_cell(&markdown->code, &name, true, true);
    add_code(markdown);
    add_quoted(markdown, " of ", change->series->origin->program);
    if (is_plain) {
        add_cell(markdown, " went from ", side_cell(change, &change->before));
        add_cell(markdown, " to ", side_cell(change, &change->after));
    } else {
        text_add_movement(&markdown->line, change);
    }
    if (check->runs_past || change->verdict == VERDICT_UNSURE)
        text_add_shortfall(&markdown->line, check);
    add_quoted(markdown, ". Limit: ", limit->text + ctr_span_outside_braces(limit->text, "<>="));
    if (check->causes)
        add_causes(markdown, check->causes);
    end_line(markdown);
}

static void add_failure(struct markdown *markdown, const struct limit_result *result)
{
    size_t failed = result->verdicts[VERDICT_BROKEN] + result->verdicts[VERDICT_UNSURE];

    if (result->trouble) {
        text_printf(&markdown->line, "- %s ", signs[VERDICT_TROUBLE]);
        add_quoted(markdown, "", result->trouble);
        end_line(markdown);
    }
    for (size_t i = 0; i < failed && i < BREACHES_SHOWN; i++)
        add_breach(markdown, result->limit, result->breaches.items[i]);
    if (failed > BREACHES_SHOWN) {
        text_printf(&markdown->line, "- and %zu more", failed - BREACHES_SHOWN);
        add_quoted(markdown, " under ", result->limit->text);
        end_line(markdown);
    }
}

static void add_failures(struct markdown *markdown)
{
    static const enum verdict order[] = {VERDICT_BROKEN, VERDICT_TROUBLE, VERDICT_UNSURE};
    struct ctr_words programs = new_programs(markdown->diff);

    begin_section(markdown, 40);
    for (size_t i = 0; i < LENGTH(order); i++)
        each_pointer(result, markdown->diff->results)
            if (result->verdict == order[i])
                add_failure(markdown, result);
    each_item(program, programs) {
        add_quoted(markdown, "- ", program);
        text_add(&markdown->line, " is new, so no limit on a change applies to it");
        end_line(markdown);
    }
    free(programs.items);
    end_section(markdown, "lines about limits");
    if (count_limits(markdown->diff, VERDICT_UNSURE, VERDICT_UNSURE))
        text_add(&markdown->page, "\nTo be sure, " ADVICE_IF_UNSURE ".\n");
}

/* Without limits there is no verdict, and the rows are what was asked for. */
static void open_fold(struct markdown *markdown, size_t count, const char *noun, const char *rest)
{
    if (markdown->diff->results.count)
        text_printf(&markdown->page, "\n<details><summary>%zu %s%s%s</summary>\n\n", count, noun,
                    plural(count), rest);
}

static void close_fold(struct markdown *markdown, const char *what)
{
    end_section(markdown, what);
    if (markdown->diff->results.count)
        text_add(&markdown->page, "\n</details>\n");
}

static void add_held_limits(struct markdown *markdown)
{
    size_t count = count_limits(markdown->diff, VERDICT_NEW, VERDICT_NOISE);

    if (!count)
        return;
    begin_section(markdown, 55);
    open_fold(markdown, count, "limit", " held");
    each_pointer(result, markdown->diff->results) {
        if (result->verdict > VERDICT_NOISE)
            continue;
        add_quoted(markdown, "- ", result->limit->text);
        if (result->verdict == VERDICT_NOISE)
            text_add(&markdown->line, ", within noise");
        end_line(markdown);
    }
    close_fold(markdown, "limits");
}

static bool is_numeric(const struct column *column, const struct diff *diff)
{
    each_pointer(change, diff->changes) {
        struct cell cell = column->get(change, column);

        if (cell_is_number(&cell))
            return true;
    }
    return false;
}

static void add_column_names(struct markdown *markdown)
{
    const struct output *output = markdown->output;

    for (size_t i = 0; i < output->shown_count; i++)
        text_printf(&markdown->page, "| %s ", output->shown[i]->name);
    text_add(&markdown->page, "|\n");
    for (size_t i = 0; i < output->shown_count; i++)
        text_add(&markdown->page,
                 is_numeric(output->shown[i], markdown->diff) ? "| --: " : "| :-- ");
    text_add(&markdown->page, "|\n");
}

static void add_row(struct markdown *markdown, const struct change *change)
{
    const struct output *output = markdown->output;

    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = output->shown[i]->get(change, output->shown[i]);
        const char *stress = cell.colour == COLOUR_RED ? "**" : "";
        bool from_user = cell.type == CELL_NAME ||
                         (cell.type == CELL_TEXT && cell.text != verdict_name(change->verdict));

        text_printf(&markdown->line, "| %s", stress);
        text_add_cell(from_user ? &markdown->code : &markdown->line, &cell, true, true);
        if (from_user)
            add_code(markdown);
        text_printf(&markdown->line, "%s ", stress);
    }
    text_add_char(&markdown->line, '|');
    end_line(markdown);
}

static void add_table(struct markdown *markdown)
{
    const struct diff *diff = markdown->diff;

    begin_section(markdown, 95);
    open_fold(markdown, diff->changes.count, diff->only_limits ? "check" : "change", "");
    add_column_names(markdown);
    each_pointer(change, diff->changes)
        if (change->verdict >= VERDICT_UNSURE)
            add_row(markdown, change);
    each_pointer(change, diff->changes)
        if (change->verdict < VERDICT_UNSURE)
            add_row(markdown, change);
    close_fold(markdown, "changes");
}

static void add_marks(struct markdown *markdown)
{
    begin_section(markdown, 100);
    open_fold(markdown, markdown->diff->marks.count, "mark", "");
    if (!markdown->diff->results.count)
        text_add(&markdown->page, "\nMarks:\n\n");
    each_pointer(mark, markdown->diff->marks) {
        text_add(&markdown->line, "- ");
        text_add_mark(&markdown->code, mark);
        add_code(markdown);
        end_line(markdown);
    }
    close_fold(markdown, "marks");
}

void print_markdown(const struct output *output, const struct diff *diff)
{
    struct markdown markdown = {output, diff};

    if (diff->results.count) {
        add_heading(&markdown);
        add_failures(&markdown);
        add_held_limits(&markdown);
    }
    if (diff->changes.count)
        add_table(&markdown);
    else if (diff->verdict != VERDICT_TROUBLE)
        text_add(&markdown.page,
                 diff->results.count ? "\nNothing changed.\n" : "Nothing changed.\n");
    if (diff->marks.count)
        add_marks(&markdown);
    text_write(&markdown.page, stdout);
    text_release(&markdown.page);
    text_release(&markdown.line);
    text_release(&markdown.code);
}
