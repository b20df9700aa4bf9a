/* Parses limits. Whatever could be read two ways, or would check nothing, is refused. */
#include "ctr-diff/limit.h"

#include "common/base/list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && strchr(" \t\r\n", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static int parse_bound(const char *text, struct limit *limit, struct ctr_error *error)
{
    if (!*text)
        return ctr_fail(error, EINVAL, "a number must follow the operator");
    int result = parse_amount(text, &limit->bound, error);

    if (result)
        return result;
    limit->on_change = limit->bound.sign != 0;
    limit->has_decimals = limit->bound.unit == AMOUNT_PLAIN && strchr(text, '.');
    if (limit->bound.unit == AMOUNT_PERCENT && !limit->on_change)
        return ctr_fail(error, EINVAL, "a percentage is of the change, and needs its sign: + or -");
    return 0;
}

static const char *keep(struct limits *limits, const char *text)
{
    return must(ctr_pool_copy(&limits->pool, text, strlen(text) + 1));
}

/* Returns the selector in sum(SELECTOR), or else the text as it is. */
static char *unwrap_sum(char *text, struct limit *limit)
{
    if (strncasecmp(text, "sum", strlen("sum")) != 0)
        return text;
    char *opening = text + strlen("sum") + strspn(text + strlen("sum"), " \t");
    char *closing = text + strlen(text) - 1;

    if (*opening != '(' || *closing != ')')
        return text;
    limit->on_total = true;
    *closing = '\0';
    return trim(opening + 1);
}

static int parse_limit(struct limits *limits, char *text, struct limit *limit,
                       struct ctr_error *error)
{
    char *relation = text + ctr_span_outside_braces(text, "<>=!");

    if (strncmp(relation, "<=", 2) == 0)
        limit->relation = AT_MOST;
    else if (strncmp(relation, ">=", 2) == 0)
        limit->relation = AT_LEAST;
    else if (strncmp(relation, "==", 2) == 0)
        limit->relation = EXACTLY;
    else
        return ctr_fail(error, EINVAL, "a limit needs <=, >= or ==, as in alloc.*<=+5%%");
    *relation = '\0';
    text = unwrap_sum(trim(text), limit);
    if (!*text)
        return ctr_fail(error, EINVAL, "a selector must come before the operator");
    int result = ctr_selector_parse(&limits->pool, keep(limits, text), &limit->selector, error);

    return result ? result : parse_bound(trim(relation + 2), limit, error);
}

int add_limit(void *context, const char *text, const char *place, struct ctr_error *error)
{
    struct limits *limits = context;
    char *copy = must(strdup(text));
    struct limit limit = {.text = keep(limits, trim(copy)), .place = keep(limits, place)};
    int result = parse_limit(limits, copy, &limit, error);

    if (!result)
        APPEND(limits, limit);
    free(copy);
    return result;
}

void limits_release(struct limits *limits)
{
    free(limits->items);
    ctr_pool_release(&limits->pool);
    *limits = (struct limits){0};
}

int take_limit(void *target, const char *value, struct ctr_error *error)
{
    return add_limit(target, value, "", error);
}

int take_limits_file(void *target, const char *value, struct ctr_error *error)
{
    return read_rules_file(value, "limit", add_limit, target, error);
}
