/* Gets the answer to a request, from whichever of countd, the arenas and files should give it. */
#ifndef COMMON_ASK_ASK_H
#define COMMON_ASK_ASK_H

#include "common/ask/client.h"

/*
 * All of these fail with an error that is ready to print, and says what to do. Even then, what they
 * were to fill may hold warnings, and must be released.
 */

/*
 * Fills an empty answer to any request but a history. An increase with no period is over a second.
 * A direct one takes as long as its window.
 */
int ask(struct request *request, struct answer *answer, struct ctr_error *error);

/* Fills an empty snapshot with the present or the totals, neither filtered nor sorted. */
int ask_for_moment(struct request *request, struct ctr_snapshot *snapshot, struct ctr_error *error);

/* Fills the empty increase and start of an answer from countd. It is -ENOENT if none runs. */
int ask_countd_for_span(struct request *request, struct period period, struct answer *answer,
                        struct ctr_error *error);

/* Fills two empty snapshots with all that had been counted at either end of the request's span. */
int ask_for_both_ends(struct request *request, struct ctr_snapshot *before,
                      struct ctr_snapshot *after, struct ctr_error *error);

/* Resolves the request's typed times, and asks countd for its marks if one of them is a mark. */
int ask_for_times(struct request *request, struct ctr_error *error);

/* Visits each step of the request's history. The warnings of all of them go to one snapshot. */
int ask_for_history(struct request *request, step_visitor *visit, void *context,
                    struct ctr_snapshot *warnings, struct ctr_error *error);

/* Warns if a span that countd gave covers less than the window that was asked for, or far more. */
void warn_of_coverage(struct ctr_snapshot *snapshot, int64_t covered, int64_t asked);

#endif
