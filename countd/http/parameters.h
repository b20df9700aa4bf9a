/* The parameters of a route, from a request's query string. */
#ifndef COUNTD_HTTP_PARAMETERS_H
#define COUNTD_HTTP_PARAMETERS_H

#include "answer.h"

/* Which parameters a route takes. */
enum { TAKES_FILTER = 1, TAKES_WINDOW = 2, TAKES_AGO = 4 };

/* A zeroed one asks for everything. It must not move: the question points into it. */
struct parameters {
    struct question question;
    struct ctr_filter filter;
    int64_t window, ago; /* nanoseconds, or 0 */
};

/* query may be NULL. The error names the parameter. */
int parameters_parse(struct parameters *parameters, const char *query, unsigned takes,
                     struct ctr_error *error);

void parameters_release(struct parameters *parameters);

#endif
