/* The command-line options that make up a request. The target of each is a struct request. */
#ifndef COMMON_REQUEST_OPTIONS_H
#define COMMON_REQUEST_OPTIONS_H

#include "common/request/request.h"
#include "common/request/takers.h"

option_taker take_pid, take_keys, take_expression;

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
#define SPAN_OPTIONS(request) \
    {'w', "window", "DURATION", "over the last DURATION", take_duration, \
     &(request)->period.window}, \
    {0, "since", "TIME", "from TIME on, such as 03:10, -2h or 'mark:deploy*'", take_string, \
     &(request)->times.since}, \
    {0, "until", "TIME", "up to TIME", take_string, &(request)->times.until}
#define AT_OPTION(request) \
    {0, "at", "TIME", "totals and gauges as they stood at TIME", take_string, \
     &(request)->times.at}
#define KIND_OPTION(request) \
    {0, "kind", "KINDS", "only counter, gauge, histogram or timer", take_kinds, request}
#define BY_OPTION(request) \
    {0, "by", "KEYS", "add series up, but for the labels of these keys", take_keys, request}
#define EXPR_OPTION(request) \
    {'x', "expr", "EXPR", "a derived series, such as 'ratio = a / b'", take_expression, request}
/* clang-format on */

/*
 * Completes a request once its options are parsed: adds the selectors, resolves its times, checks
 * that the options agree, and sets the type that they call for. Dies of a mistake, as
 * parse_options() does. selectors ends with NULL; a command that reads every series passes NULL.
 */
void request_complete(struct request *request, char **selectors);

/*
 * For --total, after request_complete(): makes the request one for totals, or dies if it cannot be.
 */
void request_totals(struct request *request);

#endif
