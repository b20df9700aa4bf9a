/* Turns what a source gave into what was asked for: filtered, grouped, and with derived series. */
#ifndef COMMON_ASK_SHAPE_H
#define COMMON_ASK_SHAPE_H

#include "common/request/answer.h"

/*
 * Drops the series and the losses that the request does not want, and lists the selectors that
 * matched nothing. Then it goes on as the next does, for the answer and each of its earlier ones.
 */
int answer_finish(struct answer *answer, const struct request *request, struct ctr_error *error);

/*
 * Adds up processes if the request says so, and goes on as the next does. But a selector that is
 * added up to one number is left to group.h, which needs its series apart.
 */
int answer_group_and_shape(struct answer *answer, const struct request *request,
                           struct ctr_error *error);

/*
 * Adds a derived series for each of the request's expressions and groups, drops the series that
 * only they needed, and adds up the rest by the request's keys. The answer must have been
 * grouped by program if the request has either. A series or a label that it lacks is no failure,
 * since it may come later: answer->lacking says which.
 */
int answer_shape(struct answer *answer, const struct request *request, struct ctr_error *error);

#endif
