/* Gives an answer the shape in which it is listed: with derived series, and grouped by labels. */
#ifndef COMMON_ASK_SHAPE_H
#define COMMON_ASK_SHAPE_H

#include "common/request/answer.h"

/*
 * Adds a derived series for each of the request's expressions and groups, drops the series that
 * only they needed, and adds up the rest by the request's keys. The answer must have been
 * grouped by program if the request has either. A series or a label that it lacks is no failure,
 * since it may come later: answer->lacking says which.
 */
int answer_shape(struct answer *answer, const struct request *request, struct ctr_error *error);

#endif
