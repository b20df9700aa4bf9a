/* The command-line options that make up a request. The target of each is a struct request. */
#ifndef COMMON_QUERY_OPTIONS_H
#define COMMON_QUERY_OPTIONS_H

#include "common/base/options.h"
#include "common/query/request.h"

option_taker take_pid, take_program, take_label, take_selector, take_exclude, take_kinds;

/* clang-format off */
#define PID_OPTION(request) \
    {'p', "pid", "PID", "the arenas that PID writes to, or left behind", take_pid, request}
#define PROGRAM_OPTION(request) \
    {'P', "program", "GLOB", "only these programs", take_program, request}
#define FILTER_OPTIONS(request) \
    PROGRAM_OPTION(request), \
    {'l', "label", "KEY=GLOB", "only series with such a label", take_label, request}, \
    {0, "exclude", "SELECTOR", "leave these series out", take_exclude, request}
#define REQUEST_OPTIONS(request) \
    PID_OPTION(request), \
    FILTER_OPTIONS(request), \
    {'a', "all", NULL, "ended arenas too", take_flag, &(request)->all}, \
    {'f', "from", "PATH", "read an arena, a snapshot or a directory; - is stdin", \
     take_strings, &(request)->paths}, \
    {0, "foreign", NULL, "find other libraries' counters too", take_flag, &(request)->foreign}, \
    {0, "daemon", NULL, "always ask countd", take_flag, &(request)->daemon}, \
    {0, "direct", NULL, "never ask countd", take_flag, &(request)->direct}
#define PERIOD_OPTIONS(request) \
    {'w', "window", "DURATION", "over the last DURATION", take_duration, \
     &(request)->period.window}
/* clang-format on */

/*
 * Completes a request once its options are parsed: adds the selectors, which end with NULL or are
 * NULL, checks that the options agree, and sets the type that they call for. Dies of a mistake, as
 * parse_options() does.
 */
void request_complete(struct request *request, char **selectors);

#endif
