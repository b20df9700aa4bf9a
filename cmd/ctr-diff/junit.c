/* A diff as JUnit XML: a suite for each limit, and in it a case for each series. */
#include "common/format/names.h"
#include "ctr-diff/report.h"

#include <limits.h>
#include <string.h>

static const char *const entities[UCHAR_MAX + 1] = {
    ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};

/* Prints printable text between two pieces of markup, and clears it. */
static void print_xml(const char *opening, struct text *text, const char *closing)
{
    fputs(opening, stdout);
    for (size_t i = 0; i < text->length; i++) {
        const char *at = &text->data[i];

        /* XML has no way to write U+FFFE and U+FFFF. */
        if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
            printf("\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            i += 2;
        } else if (entities[(unsigned char)*at]) {
            fputs(entities[(unsigned char)*at], stdout);
        } else {
            putchar(*at);
        }
    }
    fputs(closing, stdout);
    text_clear(text);
}

static void print_case(const struct limit *limit, const struct limit_check *check,
                       struct text *text)
{
    const struct change *change = &check->change;
    struct cell name = change_name_cell(change);

    text_add_printable(text, change->series->origin->program);
    print_xml("    <testcase classname=\"", text, "\"");
    text_add_cell(text, &name, true, true);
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

static void print_suite(const struct diff *diff, const struct limit_result *result,
                        struct text *text)
{
    text_add_printable(text, result->limit->text);
    print_xml("  <testsuite name=\"", text, "\"");
    printf(" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", result->checks.count,
           result->verdicts[VERDICT_BROKEN]);
    each_pointer(check, result->checks)
        print_case(result->limit, check, text);
    /* The format has no place for text outside a suite, so the marks go in the first. */
    for (size_t i = 0; result == diff->results.items && i < diff->marks.count; i++) {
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

    each_pointer(result, diff->results) {
        tests += result->checks.count;
        failures += result->verdicts[VERDICT_BROKEN];
    }
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    printf("<testsuites name=\"ctr-diff\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", tests,
           failures);
    each_pointer(result, diff->results)
        print_suite(diff, result, &text);
    puts("</testsuites>");
    text_release(&text);
}
