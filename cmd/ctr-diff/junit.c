/* A diff as JUnit XML: a suite for each limit, and in it a case for each series. */
#include "common/format/names.h"
#include "ctr-diff/report.h"

#include <string.h>

/* Prints printable text between two pieces of markup, and clears it. */
static void print_xml(const char *opening, struct text *text, const char *closing)
{
    fputs(opening, stdout);
    for (const char *at = text->length ? text->data : ""; *at; at++) {
        /* XML has no way to write U+FFFE and U+FFFF. */
        if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3))
            printf("\\xef\\xbf\\x%02x", (unsigned char)*(at += 2));
        else if (strchr("<>&\"", *at))
            fputs(*at == '<'   ? "&lt;"
                  : *at == '>' ? "&gt;"
                  : *at == '&' ? "&amp;"
                               : "&quot;",
                  stdout);
        else
            putchar(*at);
    }
    fputs(closing, stdout);
    text_clear(text);
}

static void print_case(const struct limit *limit, const struct check *check, struct text *text)
{
    const struct change *change = &check->change;

    text_add_printable(text, change->series->origin->program);
    print_xml("    <testcase classname=\"", text, "\"");
    text_add_name(text, change->series, change->statistic);
    text_add(text, ": ");
    text_add_printable(text, limit->text);
    print_xml(" name=\"", text, "\">\n");
    text_add_check(text, check);
    if (change->verdict == VERDICT_BROKEN) {
        print_xml("      <failure type=\"limit\" message=\"", text, "\">");
        text_add_check(text, check);
        print_xml("", text, "</failure>\n");
    } else {
        print_xml("      <system-out>", text, "</system-out>\n");
    }
    puts("    </testcase>");
}

static void print_suite(const struct diff *diff, const struct checks *checks, struct text *text)
{
    text_add_printable(text, checks->limit->text);
    print_xml("  <testsuite name=\"", text, "\"");
    printf(" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", checks->count,
           checks->verdicts[VERDICT_BROKEN]);
    for (size_t i = 0; i < checks->count; i++)
        print_case(checks->limit, &checks->items[i], text);
    for (size_t i = 0; checks == diff->checks && i < diff->marks.count; i++) {
        text_add(text, "mark: ");
        text_add_mark(text, &diff->marks.items[i]);
        text_add_char(text, '\n');
    }
    if (text->length)
        print_xml("    <system-out>", text, "</system-out>\n");
    puts("  </testsuite>");
}

void print_junit(const struct diff *diff)
{
    struct text text = {0};
    size_t tests = 0, failures = 0;

    for (size_t i = 0; i < diff->limits.count; i++) {
        tests += diff->checks[i].count;
        failures += diff->checks[i].verdicts[VERDICT_BROKEN];
    }
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    printf("<testsuites name=\"ctr-diff\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", tests,
           failures);
    for (size_t i = 0; i < diff->limits.count; i++)
        print_suite(diff, &diff->checks[i], &text);
    puts("</testsuites>");
    text_release(&text);
}
