/* Prints the warnings and errors of requests. */
#include "common/print/report.h"

#include "common/ask/ask.h"
#include "common/ask/explain.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/loss.h"

#include <search.h>
#include <string.h>

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_news(const char *text)
{
    static void *printed;

    if (tfind(text, &printed, compare_texts))
        return false;
    must(tsearch(must(strdup(text)), &printed, compare_texts));
    return true;
}

void report_warnings(const struct ctr_snapshot *snapshot)
{
    struct text sentence = {0};

    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next)
        if (is_news(each->text))
            warning("%s", each->text);
    ctr_each_loss(loss, snapshot) {
        struct ctr_loss uncounted = *loss;

        /* A loss that grows is still the same one. */
        uncounted.count = 0;
        text_clear(&sentence);
        text_add_loss(&sentence, &uncounted);
        if (!is_news(sentence.data))
            continue;
        text_clear(&sentence);
        text_add_loss(&sentence, loss);
        warning("%s", sentence.data);
    }
    text_release(&sentence);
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

int report_no_match(const struct request *request, const struct answer *answer,
                    const struct ctr_selector *selector)
{
    struct text line = {0};
    int status = explain_no_match(&line, request, answer, selector);

    warning("%s", line.data);
    text_release(&line);
    return status;
}

int report_unmatched(const struct request *request, const struct answer *answer)
{
    bool is_empty = !answer->present.series_count && !answer->increase.series_count;
    int status = EXIT_NO_MATCH;

    if (!request->filter.selectors.count && !request->expressions.count && is_empty)
        return report_no_match(request, answer, NULL);
    each_item(selector, answer->unmatched)
        status = report_no_match(request, answer, selector);
    return status;
}
