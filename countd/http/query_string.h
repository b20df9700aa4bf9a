/* Splits the query string of a URL into the parameters of a request. */
#ifndef COUNTD_HTTP_QUERY_STRING_H
#define COUNTD_HTTP_QUERY_STRING_H

#include "common/request/request.h"

/* Has the form of request_take_parameter(). */
typedef int parameter_taker(struct request *request, const char *key, const char *value,
                            struct ctr_error *error);

/*
 * Gives each parameter, percent-decoded, to take. A bare key has the value "". string may be NULL.
 */
int query_string_parse(const char *string, parameter_taker *take, struct request *request,
                       struct ctr_error *error);

#endif
