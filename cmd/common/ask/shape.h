/* Gives an answer the shape in which it is listed: with derived series, and grouped by labels. */
#ifndef COMMON_ASK_SHAPE_H
#define COMMON_ASK_SHAPE_H

#include "common/request/answer.h"

/*
 * Adds a derived series for each of the request's expressions and groups, drops the series that
 * only they needed, and adds up the rest by the request's keys. A derived series that has no value
 * is left out, unless keep_unknown. The answer must have been grouped by program if the request has
 * either. It is shaped even after a failure, which -ENOENT says is for want of a series or a label.
 */
int answer_shape(struct answer *answer, const struct request *request, bool keep_unknown,
                 struct ctr_error *error);

#endif
