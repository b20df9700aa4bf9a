/*
 * A request as the target of an HTTP GET. The parameters are the commands' own options, from the
 * tables of options.h, so countd cannot mean anything else by one than a command does.
 */
#ifndef COMMON_REQUEST_URL_H
#define COMMON_REQUEST_URL_H

#include "common/base/text.h"
#include "common/request/request.h"

/* The most that a request's line and headers may take. */
#define MAX_REQUEST 65536

/* With a pid after it, an arena's name for countd alone: whichever that process left behind. */
#define ARENA_OF_PID "pid:"

/* The commands' routes. They take every parameter, and may change with each release. */
/* For ctr-rm --forget. It answers with a line for each program or series; only a POST forgets. */
#define FORGET_ROUTE "/forget"

#define ANSWER_ROUTE "/answer"

/* countd's Server header, by which a command knows a countd of another release. */
#define SERVER_NAME "countd/" PACKAGE_VERSION

/* Adds a route, and a request as its parameters. pids and paths are not among them. */
void url_add_request(struct text *url, const char *route, const struct request *request);

/*
 * Takes one parameter, already percent-decoded, into a request. Unless it is from a command, the
 * request's type is set, and only that route's documented parameters are taken. The error names
 * the parameter.
 */
int url_take_parameter(struct request *request, bool from_command, const char *key,
                       const char *value, struct ctr_error *error);

/* Fails, and says that the route has no such parameter. */
int url_refuse_parameter(const char *key, struct ctr_error *error);

/* Makes a request's zone that of this whole process. */
void url_enter_zone(const char *zone);

#endif
