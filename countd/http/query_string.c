/* Splits a query string into parameters. */
#include "http/query_string.h"

#include "common/base/memory.h"

#include <errno.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

/* Each selector is tried on every series, so their number bounds what one request can cost. */
#define MAX_PARAMETERS 1000

static int take_pair(char *pair, parameter_taker *take, struct request *request,
                     struct ctr_error *error)
{
    const char *key = strsep(&pair, "=");
    char *value = must(evhttp_uridecode(pair ? pair : "", true, NULL));
    int result = take(request, key, value, error);

    free(value);
    return result;
}

/* evhttp_parse_query_str() would refuse the whole string for a bare key, which /metrics ignores. */
int query_string_parse(const char *string, parameter_taker *take, struct request *request,
                       struct ctr_error *error)
{
    size_t count = 0;
    int result = 0;

    if (!string)
        return 0;
    if (strstr(string, "%00"))
        return ctr_fail(error, EINVAL, "a parameter holds a NUL");
    char *copy = must(strdup(string)), *rest;

    for (char *pair = strtok_r(copy, "&", &rest); pair && !result;
         pair = strtok_r(NULL, "&", &rest)) {
        if (++count > MAX_PARAMETERS)
            result = ctr_fail(error, E2BIG, "more than %d parameters", MAX_PARAMETERS);
        else
            result = take_pair(pair, take, request, error);
    }
    free(copy);
    return result;
}
