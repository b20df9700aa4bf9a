/* A request's parameters, from the query string of its URL. */
#ifndef COUNTD_HTTP_PARAMETERS_H
#define COUNTD_HTTP_PARAMETERS_H

#include "common/query/request.h"

/*
 * Takes each parameter into a request whose type is set; a NULL request takes none. The string may
 * be NULL. The error names the parameter.
 */
int parameters_parse(struct request *request, const char *string, struct ctr_error *error);

#endif
