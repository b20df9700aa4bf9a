/* Tells the user, on stderr, what the query layer gives as data: warnings, errors and misses. */
#ifndef COMMON_PRINT_REPORT_H
#define COMMON_PRINT_REPORT_H

#include "common/request/answer.h"

/* Prints each warning that this process has not printed before, so that a watch does not repeat. */
void report_warnings(const struct ctr_snapshot *snapshot);

/* Prints an answer's warnings, and then dies of the error if result says that there was one. */
void report_outcome(const struct answer *answer, int result, const struct ctr_error *error);

/* Fills an empty answer as ask() does, and reports the outcome. */
void ask_or_die(struct request *request, struct answer *answer);

/* Says that nothing matched a selector, or the request if that is NULL. Returns the exit status. */
int report_no_match(const struct request *request, const struct answer *answer,
                    const struct ctr_selector *selector);

/*
 * The same for each selector that has no match in the answer; or, if there are none and it is
 * empty, for the request. Returns the exit status in case nothing at all is shown.
 */
int report_unmatched(const struct request *request, const struct answer *answer);

#endif
