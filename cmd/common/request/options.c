/* Takes a request's options from the command line. */
#include "common/request/options.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/values.h"
#include "common/request/losses.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int take_program(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_program(&((struct request *)target)->filter, value, error);
}

int take_label(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_label(&((struct request *)target)->filter, value, error);
}

int take_selector(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_select(&((struct request *)target)->filter, value, error);
}

int take_needed(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_need(&((struct request *)target)->filter, value, error);
}

int take_exclude(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_exclude(&((struct request *)target)->filter, value, error);
}

int take_kinds(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_kinds(&((struct request *)target)->filter, value, error);
}

int take_pid(void *target, const char *value, struct ctr_error *error)
{
    int64_t pid;

    if (parse_integer(value, 1, INT_MAX, &pid, error))
        return ctr_fail(error, EINVAL, "not a process id (-P takes a program's name)");
    APPEND(&((struct request *)target)->pids, (pid_t)pid);
    return 0;
}

int take_keys(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;

    for (char *rest = (char *)request_keep_text(request, value); rest;) {
        char *key = strsep(&rest, ",");

        key += strspn(key, " ");
        if (!*key)
            return ctr_fail(error, EINVAL, "expected labels' keys, such as method,code");
        APPEND(&request->by, ctr_unescape(key));
    }
    return 0;
}

int take_expression(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;
    struct ctr_pool *pool = &request->filter.pool;
    struct expression *expression = must(ctr_pool_alloc(pool, sizeof(*expression)));
    int result = parse_expression(pool, value, expression, error);

    if (!result)
        APPEND(&request->expressions, expression);
    return result;
}

/*
 * A term needs every series of its name, whatever its labels: only so can a value that never
 * occurred be told from a key that is mistyped.
 */
static void prepare_term(struct request *request, struct expression_node *term, bool selecting)
{
    struct ctr_error error;

    if (term->type == NODE_RATE)
        request->rates = true;
    if (term->type == NODE_TIME_TO && !period_is_span(&request->period))
        die("'%.200s' needs a range to take the trend from, such as -w 1d", term->text);
    if (term->type == NODE_TIME_TO)
        request->trends = true;
    if (term->ago)
        APPEND(&request->earlier, term->ago);
    if (request->filter.kinds & 1U << CTR_KIND_GAUGE)
        term->selector.gauge_extremes = true;
    if (selecting && ctr_filter_need(&request->filter, term->selector.glob, &error))
        die("selector '%.200s': %s", term->text, error.text);
    if (!selecting || !ctr_statistic_describes_level(term->selector.statistic))
        return;
    /* Only if it is told the statistic does a history give gauges that have since gone. */
    char name[CTR_STATISTIC_SIZE];
    char *selector = format_text("%s:%s", term->selector.glob,
                                 ctr_statistic_name(term->selector.statistic, name));

    if (ctr_filter_need(&request->filter, selector, &error))
        die("selector '%.200s': %s", term->text, error.text);
    free(selector);
}

static void add_tested_keys(struct request *request, const struct ctr_selector *selector)
{
    for (size_t i = 0; i < selector->test_count; i++)
        APPEND(&request->telling_keys, selector->tests[i].key);
}

static void list_telling_keys(struct request *request)
{
    each_item(key, request->by)
        APPEND(&request->telling_keys, key);
    each_pointer(selector, request->filter.selectors)
        add_tested_keys(request, selector);
    each_pointer(selector, request->filter.excluded)
        add_tested_keys(request, selector);
    each_item(expression, request->expressions)
        each_term(term, expression)
            add_tested_keys(request, &term->selector);
}

static void check_sources(const struct request *request)
{
    const struct typed_times *times = &request->period.typed;

    if (request->daemon && request->direct)
        die("--daemon and --direct exclude each other");
    if (request->daemon && request->paths.count)
        die("--daemon and --from exclude each other");
    if (times->at && period_is_span(&request->period))
        die("--at names a moment, so it cannot go with a range");
    if (times->at && request->rates)
        die("a moment has no rate: for the minute before it, say -w 1m --until '%s'", times->at);
}

void request_complete(struct request *request, char **selectors)
{
    struct ctr_error error;

    for (char **each = selectors; each && *each; each++)
        if (ctr_filter_select(&request->filter, *each, &error))
            die("selector '%.200s': %s", *each, error.text);
    each_item(expression, request->expressions)
        each_term(term, expression)
            prepare_term(request, term, selectors != NULL);
    request->filter.overflows = tells_labels_apart(request, NULL);
    if (request->filter.labels.count)
        request->merges_alike = false;
    if (request->merges_alike)
        list_telling_keys(request);
    check_sources(request);
    bool is_moment = period_is_moment(&request->period);

    if (!is_moment && (period_is_span(&request->period) || request->rates))
        request->type = REQUEST_INCREASE;
    else if (is_moment || request->earlier.count)
        request->type = REQUEST_TOTALS;
    if (request->rates || request->by.count || request->expressions.count)
        request->by_program = true;
}

void request_totals(struct request *request)
{
    if (request->type == REQUEST_INCREASE)
        die("--total and %s exclude each other", request->rates ? "a rate" : "a range such as -w");
    request->type = REQUEST_TOTALS;
}
