/* What a command was asked to read, and the snapshots that answer it. */
#ifndef COMMON_QUERY_QUERY_H
#define COMMON_QUERY_QUERY_H

#include "common/query/options.h"

/*
 * These fill an empty snapshot, filtered and sorted, with an origin for each arena. They warn of
 * a bad arena among good ones, once in a run, and die when nothing can be read for trouble.
 */
void query_present(const struct request *request, struct ctr_snapshot *snapshot);

/*
 * Increases over request->period.window, or a second: from countd, or else by reading twice. Gauges
 * are as they are now; start, unless it is NULL, gets them as they were when the window began.
 */
void query_window(const struct request *request, struct ctr_snapshot *snapshot,
                  struct ctr_snapshot *start);

/* The same from countd alone, unsorted. Fails as client_window() does. */
int query_countd_window(const struct request *request, int64_t window,
                        struct ctr_snapshot *snapshot, struct ctr_snapshot *start,
                        struct ctr_error *error);

/* Dies of a failure to get -w from countd, naming the ways out. */
_Noreturn void die_of_window(const struct request *request, int result,
                             const struct ctr_error *error);

/* Dies with the cause of a failed client_*() call. wanted names the option that needs countd. */
_Noreturn void die_of_countd(int result, const char *wanted, const struct ctr_error *error);

/* Warns if countd's answer covers less than the window that was asked for, or far more. */
void warn_window_missed(int64_t covered, int64_t asked);

/* Warns of each arena whose program defined series that it could not publish. */
void warn_unpublished(const struct ctr_snapshot *snapshot);

/*
 * Says that nothing matched a selector, or the request if that is NULL, and what might have been
 * meant. Returns the exit status: EXIT_TROUBLE if an arena that could not be read may hold it.
 */
int report_no_match(const struct request *request, const struct ctr_selector *selector);

/* Whether a series of the snapshot matches the selector. */
bool has_match(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector);

/* The name in a snapshot that a mistyped selector is nearest to, or NULL. */
const char *nearest_name(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector);

#endif
