/* A diff as JUnit XML: a suite for each limit, and in it a case for each series. */
#include "common/format/names.h"
#include "ctr-diff/report.h"

/* Prints text between two pieces of markup, and clears it. */
static void print_xml(const char *opening, struct text *text, const char *closing)
{
    struct text xml = {0};

    text_add(&xml, opening);
    text_add_xml(&xml, text->length ? text->data : "");
    text_add(&xml, closing);
    text_write(&xml, stdout);
    text_release(&xml);
    text_clear(text);
}

/* Closes a test case with what went wrong, if its verdict fails a job. */
static void print_outcome(enum verdict verdict, struct text *text)
{
    const char *element = verdict == VERDICT_BROKEN ? "failure" : "error";

    if (verdict < VERDICT_UNSURE) {
        print_xml("      <system-out>", text, "</system-out>\n");
    } else {
        struct text copy = {0};

        text_add(&copy, text->data);
        printf("      <%s type=\"%s\"", element,
               verdict == VERDICT_BROKEN ? "limit" : verdict_name(verdict));
        print_xml(" message=\"", text, "\">");
        print_xml("", &copy, "");
        printf("</%s>\n", element);
        text_release(&copy);
    }
    puts("    </testcase>");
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
    print_outcome(change->verdict, text);
}

/* A limit that cannot be checked is one case, so that the report has something to fail. */
static void print_trouble(const struct limit_result *result, struct text *text)
{
    text_add_printable(text, result->limit->text);
    print_xml("    <testcase classname=\"ctr-diff\" name=\"", text, "\">\n");
    text_add_printable(text, result->trouble);
    print_outcome(VERDICT_TROUBLE, text);
}

/* Ends the opening tag of a suite, or of them all. */
static void print_counts(const struct limit_result *results, size_t count)
{
    size_t tests = 0, failures = 0, errors = 0;

    for (const struct limit_result *result = results; result < results + count; result++) {
        size_t troubles = result->trouble != NULL;

        tests += result->checks.count + troubles;
        failures += result->verdicts[VERDICT_BROKEN];
        errors += result->verdicts[VERDICT_UNSURE] + troubles;
    }
    printf(" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n", tests, failures, errors);
}

static void print_suite(const struct diff *diff, const struct limit_result *result,
                        struct text *text)
{
    text_add_printable(text, result->limit->text);
    print_xml("  <testsuite name=\"", text, "\"");
    print_counts(result, 1);
    if (result->trouble)
        print_trouble(result, text);
    each_pointer(check, result->checks)
        print_case(result->limit, check, text);
    /* The format has no place for text outside a suite, so the marks go in the first. */
    if (result == diff->results.items && diff->marks.count) {
        fputs("    <system-out>", stdout);
        each_pointer(mark, diff->marks) {
            text_add_mark(text, mark);
            print_xml("mark: ", text, "\n");
        }
        puts("</system-out>");
    }
    puts("  </testsuite>");
}

void print_junit(const struct diff *diff)
{
    struct text text = {0};

    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    fputs("<testsuites name=\"ctr-diff\"", stdout);
    print_counts(diff->results.items, diff->results.count);
    each_pointer(result, diff->results)
        print_suite(diff, result, &text);
    puts("</testsuites>");
    text_release(&text);
}
