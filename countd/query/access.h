/* What a query covers, and what its asker may see. */
#ifndef COUNTD_QUERY_ACCESS_H
#define COUNTD_QUERY_ACCESS_H

#include "collect/source.h"
#include "query/answer.h"

/* By the rule for reading a file. */
bool viewer_may_read(const struct viewer *viewer, struct access access);

bool query_concerns(const struct query *query, const struct source *source);
bool query_covers_program(const struct query *query, const struct program *program);
bool query_covers_lane(const struct query *query, const struct lane *lane);

#endif
