/* A diff as JUnit XML: a suite for each limit, and in it a case for each series. */
#include "ctr-diff/report.h"

#include "common/format/names.h"

/* Prints a user's text between two pieces of markup. */
static void print_xml(const char *opening, const char *text, const char *closing)
{
    struct text xml = {0};

    text_add(&xml, opening);
    text_add_xml(&xml, text);
    text_add(&xml, closing);
    text_write(&xml, stdout);
    text_release(&xml);
}

/* The outcome is a failure or an error if the verdict fails a job, and otherwise only output. */
static void print_case(const char *class, const char *name, enum verdict verdict,
                       const char *outcome)
{
    print_xml("    <testcase classname=\"", class, "\"");
    print_xml(" name=\"", name, "\">\n");
    if (verdict == VERDICT_BROKEN) {
        print_xml("      <failure type=\"limit\" message=\"", outcome, "\">");
        print_xml("", outcome, "</failure>\n");
    } else if (verdict >= VERDICT_UNSURE) {
        printf("      <error type=\"%s\"", verdict_name(verdict));
        print_xml(" message=\"", outcome, "\">");
        print_xml("", outcome, "</error>\n");
    } else {
        print_xml("      <system-out>", outcome, "</system-out>\n");
    }
    puts("    </testcase>");
}

static void print_check(const struct limit *limit, const struct limit_check *check)
{
    const struct change *change = &check->change;
    struct cell subject = change_name_cell(change);
    struct text name = {0}, outcome = {0};

    text_add_cell(&name, &subject, true, true);
    text_printf(&name, ": %s", limit->text);
    text_add_check(&outcome, check);
    print_case(change->series->origin->program, name.data, change->verdict, outcome.data);
    text_release(&name);
    text_release(&outcome);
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

static void print_marks(const struct diff *diff)
{
    struct text line = {0};

    fputs("    <system-out>", stdout);
    each_pointer(mark, diff->marks) {
        text_clear(&line);
        text_add_mark(&line, mark);
        print_xml("mark: ", line.data, "\n");
    }
    puts("</system-out>");
    text_release(&line);
}

static void print_suite(const struct diff *diff, const struct limit_result *result)
{
    print_xml("  <testsuite name=\"", result->limit->text, "\"");
    print_counts(result, 1);
    /* A limit that cannot be checked is one case, so that the report has something to fail. */
    if (result->trouble)
        print_case("ctr-diff", result->limit->text, VERDICT_TROUBLE, result->trouble);
    each_pointer(check, result->checks)
        print_check(result->limit, check);
    /* The format has no place for text outside a suite, so the marks go in the first. */
    if (result == diff->results.items && diff->marks.count)
        print_marks(diff);
    puts("  </testsuite>");
}

void print_junit(const struct diff *diff)
{
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    fputs("<testsuites name=\"ctr-diff\"", stdout);
    print_counts(diff->results.items, diff->results.count);
    each_pointer(result, diff->results)
        print_suite(diff, result);
    puts("</testsuites>");
}
