/*
 * A diff as Markdown, for a comment on a pull request. GitHub refuses one of over 65,536
 * characters. So a report that would be longer has its breaches first, is cut, and says how much is
 * left out.
 */
#include "common/format/names.h"
#include "ctr-diff/report.h"

#include <stdint.h>

/*
 * In bytes. It leaves room for the lines that count what was cut, and for a heading of the user's.
 */
#define MAX_LENGTH 60000

struct markdown {
    const struct output *output;
    const struct diff *diff;
    struct text page;
    struct text line; /* the one being written */
    struct text code; /* what is about to become a code span in that */
    bool cutting;
    size_t most;     /* how long the page may be by the end of the current section */
    size_t left_out; /* lines of that section */
};

static void begin_section(struct markdown *markdown, int percent_of_page)
{
    markdown->most = markdown->cutting ? (size_t)MAX_LENGTH * percent_of_page / 100 : SIZE_MAX;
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

static void add_verdict(struct markdown *markdown, const struct limit_result *result)
{
    enum verdict verdict = worst_verdict(result);
    struct text *line = &markdown->line;

    text_add(line, "- ");
    text_add_printable(&markdown->code, result->limit->text);
    add_code(markdown);
    if (verdict == VERDICT_BROKEN)
        text_printf(line, ": **broken** by %zu of", result->verdicts[VERDICT_BROKEN]);
    else
        text_printf(line, ": held%s by", verdict == VERDICT_NOISE ? ", within noise," : "");
    text_printf(line, " %zu %s", result->checks.count, result->limit->on_total ? "sums" : "series");
    if (verdict == VERDICT_BROKEN && result->breaches.items[0]->causes) {
        text_add(line, ": ");
        text_add_causes(&markdown->code, result->breaches.items[0]->causes);
        add_code(markdown);
    }
    end_line(markdown);
}

/* Each limit's breaches get an equal part of the section, so that one cannot crowd out the rest. */
static void add_result(struct markdown *markdown, const struct limit_result *result)
{
    size_t start = markdown->page.length, shown = 0;

    add_verdict(markdown, result);
    each_item(check, result->breaches) {
        if (shown &&
            markdown->page.length - start > markdown->most / 2 / markdown->diff->results.count)
            break;
        text_add(&markdown->line, "  - ");
        text_add_check(&markdown->code, check);
        add_code(markdown);
        end_line(markdown);
        shown++;
    }
    if (shown < result->breaches.count) {
        text_printf(&markdown->line, "  - and %zu more", result->breaches.count - shown);
        end_line(markdown);
    }
}

static void add_limits(struct markdown *markdown)
{
    begin_section(markdown, 60);
    each_pointer(result, markdown->diff->results)
        if (!markdown->cutting || worst_verdict(result) == VERDICT_BROKEN)
            add_result(markdown, result);
    each_pointer(result, markdown->diff->results)
        if (markdown->cutting && worst_verdict(result) != VERDICT_BROKEN)
            add_result(markdown, result);
    end_section(markdown, "lines about limits");
    text_add_char(&markdown->page, '\n');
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

static void add_headings(struct markdown *markdown)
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
    begin_section(markdown, 95);
    add_headings(markdown);
    each_pointer(change, markdown->diff->changes)
        if (!markdown->cutting || change->verdict == VERDICT_BROKEN)
            add_row(markdown, change);
    each_pointer(change, markdown->diff->changes)
        if (markdown->cutting && change->verdict != VERDICT_BROKEN)
            add_row(markdown, change);
    end_section(markdown, "changes");
}

static void add_marks(struct markdown *markdown)
{
    begin_section(markdown, 100);
    text_add(&markdown->page, "\nMarks:\n\n");
    each_pointer(mark, markdown->diff->marks) {
        text_add(&markdown->line, "- ");
        text_add_mark(&markdown->code, mark);
        add_code(markdown);
        end_line(markdown);
    }
    end_section(markdown, "marks");
}

static void write_page(struct markdown *markdown)
{
    text_clear(&markdown->page);
    if (markdown->diff->results.count)
        add_limits(markdown);
    if (markdown->diff->changes.count)
        add_table(markdown);
    else
        text_add(&markdown->page, "Nothing changed.\n");
    if (markdown->diff->marks.count)
        add_marks(markdown);
}

void print_markdown(const struct output *output, const struct diff *diff)
{
    struct markdown markdown = {output, diff};

    write_page(&markdown);
    if (markdown.page.length > MAX_LENGTH) {
        markdown.cutting = true;
        write_page(&markdown);
    }
    text_write(&markdown.page, stdout);
    text_release(&markdown.page);
    text_release(&markdown.line);
    text_release(&markdown.code);
}
