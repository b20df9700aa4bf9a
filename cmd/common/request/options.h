/*
 * The options that make up a request. Those that say which series and when are also the parameters
 * by which countd is asked: see url.c.
 */
#ifndef COMMON_REQUEST_OPTIONS_H
#define COMMON_REQUEST_OPTIONS_H

#include "common/base/options.h"
#include "common/request/request.h"

/* The target of each is a struct request. */
option_taker take_pid, take_keys, take_expression;
option_taker take_program, take_label, take_selector, take_needed, take_exclude, take_kinds;

/* clang-format off */
#define PID_OPTION(request) \
    {'p', "pid", "PID", "the arenas that PID writes to, or left behind", take_pid, request}
#define PROGRAM_OPTION(request) \
    {'P', "program", "GLOB", "only these programs", take_program, request}
#define FILTER_OPTIONS(request) \
    PROGRAM_OPTION(request), \
    {'l', "label", "KEY=GLOB", "only series with such a label", take_label, request}, \
    {0, "exclude", "SELECTOR", "leave these series out", take_exclude, request}
#define SERIES_OPTIONS(request) \
    FILTER_OPTIONS(request), \
    {'a', "all", NULL, "ended arenas too", take_flag, &(request)->all}, \
    {0, "foreign", NULL, "find other libraries' counters too", take_flag, &(request)->foreign}
#define STORE_OPTION(request) \
    {'f', "from", "STORE", "read a store's file, and do not ask countd", take_strings, \
     &(request)->paths}
#define REQUEST_OPTIONS(request) \
    PID_OPTION(request), \
    SERIES_OPTIONS(request), \
    {'f', "from", "PATH", "read an arena, a snapshot, a directory or a store; - is stdin", \
     take_strings, &(request)->paths}, \
    {0, "daemon", NULL, "always ask countd", take_flag, &(request)->daemon}, \
    {0, "direct", NULL, "never ask countd", take_flag, &(request)->direct}
#define SPAN_OPTIONS(request) \
    {'w', "window", "DURATION", "over the last DURATION", take_duration, \
     &(request)->period.window}, \
    {0, "since", "TIME", "from TIME on, such as 03:10, -2h or 'mark:deploy*'", take_string, \
     &(request)->period.typed.since}, \
    {0, "until", "TIME", "up to TIME", take_string, &(request)->period.typed.until}
#define AT_OPTION(request) \
    {0, "at", "TIME", "totals and gauges as they stood at TIME", take_string, \
     &(request)->period.typed.at}
#define STEP_OPTION(request) \
    {0, "step", "DURATION", "for --history: a line for each DURATION", take_duration, \
     &(request)->period.step}
#define KIND_OPTION(request) \
    {0, "kind", "KINDS", "only counter, gauge, histogram or timer", take_kinds, request}
#define BY_OPTION(request) \
    {0, "by", "KEYS", "keep these labels apart, and add up the rest", take_keys, request}
#define EXPR_OPTION(request) \
    {'x', "expr", "EXPR", "a derived series, such as 'ratio = a / b'", take_expression, request}
/* clang-format on */

/*
 * Completes a request once its options are parsed: adds the selectors, checks that the options
 * agree, and sets the type that they call for. Dies of a mistake, as parse_options() does.
 * selectors ends with NULL; a command that reads every series passes NULL.
 */
void request_complete(struct request *request, char **selectors);

/*
 * For --total, after request_complete(): makes the request one for totals, or dies if it cannot be.
 */
void request_totals(struct request *request);

#endif
