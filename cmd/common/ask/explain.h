/* Explains why nothing matched, and what might have been meant. */
#ifndef COMMON_ASK_EXPLAIN_H
#define COMMON_ASK_EXPLAIN_H

#include "common/base/text.h"
#include "common/request/answer.h"

/*
 * Adds a line that says that nothing matched a selector, or the request if that is NULL, and why.
 * To find out, it reads all that it can, unless the answer is only a step. Returns the exit status
 * that fits: EXIT_NO_MATCH, or EXIT_TROUBLE if the command line is at fault, or an arena that could
 * not be read may hold a match.
 */
int explain_no_match(struct text *line, const struct request *request, const struct answer *answer,
                     const struct ctr_selector *selector);

/* Adds only the why, if there is one, as far as a snapshot of everything shows it. */
void explain_from_snapshot(struct text *hint, const struct request *request,
                           const struct ctr_selector *selector,
                           const struct ctr_snapshot *everything);

/* Adds "it has" and the keys of the labels that the selector's name has in a snapshot. */
void explain_keys(struct text *hint, const struct ctr_selector *selector,
                  const struct ctr_snapshot *snapshot);

#endif
