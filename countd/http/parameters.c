/* Turns a query string into a question. */
#include "http/parameters.h"

#include "common/message.h"
#include "common/options.h"
#include "common/values.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <stdlib.h>
#include <string.h>

/* Each is tried on every series, and sampling waits meanwhile. */
#define MAX_PARAMETERS 1000

static int take_select(void *filter, const char *value, struct ctr_error *error)
{
    return ctr_filter_select(filter, value, error);
}

static int take_excluded(void *filter, const char *value, struct ctr_error *error)
{
    return ctr_filter_exclude(filter, value, error);
}

static int take_program_glob(void *filter, const char *value, struct ctr_error *error)
{
    return ctr_filter_program(filter, value, error);
}

static int take_label_glob(void *filter, const char *value, struct ctr_error *error)
{
    return ctr_filter_label(filter, value, error);
}

static int take_arena(void *target, const char *value, struct ctr_error *error)
{
    struct parameters *parameters = target;
    const char *name = ctr_pool_text(&parameters->filter.pool, value);

    if (!name)
        return ctr_fail_system(error, ENOMEM);
    APPEND(&parameters->question.arenas, name);
    return 0;
}

static int take_boolean(void *target, const char *value, struct ctr_error *error)
{
    int index = choose_word(value, (const char *const[]){"false", "true", NULL}, error);

    *(bool *)target = index == 1;
    return index < 0 ? index : 0;
}

static int take_time_ago(void *target, const char *value, struct ctr_error *error)
{
    int result = parse_duration(value, target, error);

    return !result && *(int64_t *)target < 0 ? ctr_fail(error, EINVAL, "below zero") : result;
}

static int take_parameter(struct parameters *parameters, const struct evkeyval *pair,
                          unsigned takes, struct ctr_error *error)
{
    const struct {
        const char *key;
        unsigned group;
        option_taker *take;
        void *target;
    } known[] = {
        {"select", TAKES_FILTER, take_select, &parameters->filter},
        {"exclude", TAKES_FILTER, take_excluded, &parameters->filter},
        {"program", TAKES_FILTER, take_program_glob, &parameters->filter},
        {"label", TAKES_FILTER, take_label_glob, &parameters->filter},
        {"arena", TAKES_FILTER, take_arena, parameters},
        {"all", TAKES_FILTER, take_boolean, &parameters->question.all},
        {"foreign", TAKES_FILTER, take_boolean, &parameters->question.foreign},
        {"window", TAKES_WINDOW, take_duration, &parameters->window},
        {"ago", TAKES_AGO, take_time_ago, &parameters->ago},
    };
    struct ctr_error cause;

    for (size_t i = 0; i < LENGTH(known); i++) {
        if (!(known[i].group & takes) || strcmp(known[i].key, pair->key) != 0)
            continue;
        if (known[i].take(known[i].target, pair->value, &cause))
            return ctr_fail(error, EINVAL, "%s=%.100s: %s", pair->key, pair->value, cause.text);
        return 0;
    }
    return ctr_fail(error, EINVAL, "%.100s: not a parameter of this route; see countd(8)",
                    pair->key);
}

int parameters_parse(struct parameters *parameters, const char *query, unsigned takes,
                     struct ctr_error *error)
{
    struct evkeyvalq pairs;
    size_t count = 0;
    int result = 0;

    parameters->question.filter = &parameters->filter;
    if (!query)
        return 0;
    if (strstr(query, "%00"))
        return ctr_fail(error, EINVAL, "a parameter holds a NUL");
    if (evhttp_parse_query_str(query, &pairs))
        return ctr_fail(error, EINVAL, "parameters have the form KEY=VALUE&KEY=VALUE");
    for (struct evkeyval *pair = pairs.tqh_first; pair && !result; pair = pair->next.tqe_next)
        result = ++count > MAX_PARAMETERS
                     ? ctr_fail(error, E2BIG, "more than %d parameters", MAX_PARAMETERS)
                     : take_parameter(parameters, pair, takes, error);
    evhttp_clear_headers(&pairs);
    return result;
}

void parameters_release(struct parameters *parameters)
{
    free(parameters->question.arenas.items);
    ctr_filter_release(&parameters->filter);
}
