/* A diff as Markdown, for a pull request. */
#include "common/format/names.h"
#include "ctr-diff/report.h"

/*
 * Prints printable text as a code span, and clears it. There it can make no markup, link or
 * mention, once the two bytes that end a span and a table's cell are escaped.
 */
static void print_code(struct text *text)
{
    putchar('`');
    for (const char *at = text->data; *at; at++) {
        if (*at == '`' || *at == '|')
            printf("\\x%02x", (unsigned)*at);
        else
            putchar(*at);
    }
    putchar('`');
    text_clear(text);
}

static void print_limit(const struct checks *checks, struct text *text)
{
    enum verdict verdict = worst_verdict(checks);

    fputs("- ", stdout);
    text_add_printable(text, checks->limit->text);
    print_code(text);
    if (verdict == VERDICT_BROKEN)
        printf(": **broken** by %zu of", checks->verdicts[VERDICT_BROKEN]);
    else
        printf(": held%s by", verdict == VERDICT_NOISE ? ", within noise," : "");
    printf(" %zu series\n", checks->count);
    for (size_t i = 0; i < checks->count; i++) {
        if (checks->items[i].change.verdict == VERDICT_HELD)
            continue;
        fputs("  - ", stdout);
        text_add_check(text, &checks->items[i]);
        print_code(text);
        putchar('\n');
    }
}

static void print_headings(const struct output *output, const struct diff *diff)
{
    for (size_t i = 0; i < output->shown_count; i++)
        printf("| %s ", output->shown[i]->name);
    puts("|");
    for (size_t i = 0; i < output->shown_count; i++) {
        bool numeric = false;

        for (size_t row = 0; !numeric && row < diff->changes.count; row++) {
            struct cell cell = output->shown[i]->get(&diff->changes.items[row], output->shown[i]);

            numeric = cell_is_number(&cell);
        }
        fputs(numeric ? "| --: " : "| :-- ", stdout);
    }
    puts("|");
}

static void print_row(const struct output *output, const struct change *change, struct text *text)
{
    for (size_t i = 0; i < output->shown_count; i++) {
        struct cell cell = output->shown[i]->get(change, output->shown[i]);
        const char *stress = cell.colour == COLOUR_RED ? "**" : "";
        bool from_user = cell.type == CELL_NAME ||
                         (cell.type == CELL_TEXT && cell.text != verdict_name(change->verdict));

        text_add_cell(text, &cell, true, true);
        printf("| %s", stress);
        if (from_user)
            print_code(text);
        else
            text_write(text, stdout);
        printf("%s ", stress);
    }
    puts("|");
}

void print_markdown(const struct output *output, const struct diff *diff)
{
    struct text text = {0};

    for (size_t i = 0; i < diff->limits.count; i++)
        print_limit(&diff->checks[i], &text);
    if (diff->limits.count)
        putchar('\n');
    if (diff->changes.count)
        print_headings(output, diff);
    else
        puts("Nothing changed.");
    for (size_t i = 0; i < diff->changes.count; i++)
        print_row(output, &diff->changes.items[i], &text);
    if (diff->marks.count)
        puts("\nMarks:\n");
    for (size_t i = 0; i < diff->marks.count; i++) {
        fputs("- ", stdout);
        text_add_mark(&text, &diff->marks.items[i]);
        print_code(&text);
        putchar('\n');
    }
    text_release(&text);
}
