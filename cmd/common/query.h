/* What a command was asked to read, and the snapshots that answer it. */
#ifndef COMMON_QUERY_H
#define COMMON_QUERY_H

#include "common/options.h"
#include "read/filter.h"

#include <sys/types.h>

struct query {
    struct ctr_filter filter;
    struct {
        pid_t *items;
        size_t count, capacity;
    } pids;
    struct ctr_words paths;
    int64_t window; /* nanoseconds, or 0 */
    bool all, foreign, daemon, direct;
};

option_taker take_pid, take_program, take_label, take_selector, take_exclude;

/* clang-format off */
#define PID_OPTION(query) \
    {'p', "pid", "PID", "the arenas that PID writes to, or left behind", take_pid, query}
#define PROGRAM_OPTION(query) \
    {'P', "program", "GLOB", "only these programs", take_program, query}
#define FILTER_OPTIONS(query) \
    PROGRAM_OPTION(query), \
    {'l', "label", "KEY=GLOB", "only series with such a label", take_label, query}, \
    {0, "exclude", "SELECTOR", "leave these series out", take_exclude, query}
#define QUERY_OPTIONS(query) \
    PID_OPTION(query), \
    FILTER_OPTIONS(query), \
    {'a', "all", NULL, "ended arenas too", take_flag, &(query)->all}, \
    {'f', "from", "PATH", "read an arena, a snapshot or a directory; - is stdin", \
     take_strings, &(query)->paths}, \
    {0, "foreign", NULL, "find other libraries' counters too", take_flag, &(query)->foreign}, \
    {0, "daemon", NULL, "always ask countd", take_flag, &(query)->daemon}, \
    {0, "direct", NULL, "never ask countd", take_flag, &(query)->direct}
#define WINDOW_OPTION(query) \
    {'w', "window", "DURATION", "over the last DURATION", take_duration, &(query)->window}
/* clang-format on */

/* Adds selectors, ending with NULL, and checks that the options agree. Dies on a mistake. */
void query_prepare(struct query *query, char **selectors);

/*
 * These fill an empty snapshot, filtered and sorted, with an origin for each arena. They warn of
 * a bad arena among good ones, once in a run, and die when nothing can be read for trouble.
 */
void query_present(const struct query *query, struct ctr_snapshot *snapshot);

/*
 * Increases over query->window, or a second: from countd, or else by reading twice. Gauges are as
 * they are now; start, unless it is NULL, gets them as they were when the window began.
 */
void query_window(const struct query *query, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start);

/* The same from countd alone, unsorted. Fails as client_window() does. */
int query_countd_window(const struct query *query, int64_t window, struct ctr_snapshot *snapshot,
                        struct ctr_snapshot *start, struct ctr_error *error);

/* Dies of a failure to get -w from countd, naming the ways out. */
_Noreturn void die_of_window(const struct query *query, int result, const struct ctr_error *error);

/* Dies with the cause of a failed client_*() call. wanted names the option that needs countd. */
_Noreturn void die_of_countd(int result, const char *wanted, const struct ctr_error *error);

/* Warns if countd's answer covers less than the window that was asked for, or far more. */
void warn_window_missed(int64_t covered, int64_t asked);

/* Warns of each arena whose program defined series that it could not publish. */
void warn_unpublished(const struct ctr_snapshot *snapshot);

/*
 * Says that nothing matched a selector, or the query if that is NULL, and what might have been
 * meant. Returns the exit status: EXIT_TROUBLE if an arena that could not be read may hold it.
 */
int report_no_match(const struct query *query, const struct ctr_selector *selector);

/* Whether a series of the snapshot matches the selector. */
bool has_match(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector);

/* The name in a snapshot that a mistyped selector is nearest to, or NULL. */
const char *nearest_name(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector);

#endif
