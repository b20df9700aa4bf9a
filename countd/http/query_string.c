/* Splits a query string into parameters. */
#include "http/query_string.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

/* Each selector is tried on every series, so their number bounds what one request can cost. */
#define MAX_PARAMETERS 1000

int query_string_parse(const char *string, parameter_taker *take, struct request *request,
                       struct ctr_error *error)
{
    struct evkeyvalq pairs;
    size_t count = 0;
    int result = 0;

    if (!string)
        return 0;
    if (strstr(string, "%00"))
        return ctr_fail(error, EINVAL, "a parameter holds a NUL");
    if (evhttp_parse_query_str(string, &pairs))
        return ctr_fail(error, EINVAL, "parameters have the form KEY=VALUE&KEY=VALUE");
    for (struct evkeyval *pair = pairs.tqh_first; pair && !result; pair = pair->next.tqe_next) {
        if (++count > MAX_PARAMETERS)
            result = ctr_fail(error, E2BIG, "more than %d parameters", MAX_PARAMETERS);
        else
            result = take(request, pair->key, pair->value, error);
    }
    evhttp_clear_headers(&pairs);
    return result;
}
