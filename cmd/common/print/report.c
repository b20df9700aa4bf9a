/* Prints the warnings and errors of requests. */
#include "common/print/report.h"

#include "common/ask/ask.h"
#include "common/ask/explain.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"

#include <search.h>
#include <string.h>

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

void report_warnings(const struct ctr_snapshot *snapshot)
{
    static void *printed;

    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next) {
        if (tfind(each->text, &printed, compare_texts))
            continue;
        must(tsearch(must(strdup(each->text)), &printed, compare_texts));
        warning("%s", each->text);
    }
}

void report_outcome(const struct answer *answer, int result, const struct ctr_error *error)
{
    report_warnings(&answer->present);
    report_warnings(&answer->increase);
    if (result)
        die("%s", error->text);
}

void ask_or_die(struct request *request, struct answer *answer)
{
    struct ctr_error error;

    report_outcome(answer, ask(request, answer, &error), &error);
}

int report_no_match(const struct request *request, const struct ctr_selector *selector)
{
    struct text line = {0};
    int status = explain_no_match(&line, request, selector);

    warning("%s", line.data);
    text_release(&line);
    return status;
}

int report_unmatched(const struct request *request, const struct ctr_snapshot *snapshot)
{
    int status = EXIT_NO_MATCH;

    if (!request->filter.selectors.count && !request->expressions.count && !snapshot->series_count)
        return report_no_match(request, NULL);
    each_pointer(selector, request->filter.selectors)
        if (!ctr_snapshot_has_match(snapshot, selector))
            status = report_no_match(request, selector);
    return status;
}
