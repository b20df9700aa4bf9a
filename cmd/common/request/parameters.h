/*
 * A request as the target of an HTTP GET. One table says which parameters there are, and both the
 * commands, which write them, and countd, which reads them, go by it.
 */
#ifndef COMMON_REQUEST_PARAMETERS_H
#define COMMON_REQUEST_PARAMETERS_H

#include "common/base/text.h"
#include "common/request/request.h"

/* The route that answers a type of request, such as "/v1/totals". */
const char *request_route(enum request_type type);

/* Adds the route and the query string. pids and paths are not among the parameters. */
void request_add_target(struct text *target, const struct request *request);

/*
 * Takes one parameter, already percent-decoded, into a request whose type is set. The error names
 * the parameter. It is -ENOKEY if that type of request has none of that name.
 */
int request_take_parameter(struct request *request, const char *key, const char *value,
                           struct ctr_error *error);

#endif
