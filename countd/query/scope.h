/* What a query covers, and what its viewer may see. */
#ifndef COUNTD_QUERY_SCOPE_H
#define COUNTD_QUERY_SCOPE_H

#include "collect/source.h"
#include "query/query.h"

/* By the rule for reading a file. */
bool viewer_may_read(const struct viewer *viewer, struct access access);
bool viewer_may_see_program(const struct viewer *viewer, const struct program *program);

bool query_concerns(const struct query *query, const struct source *source);
bool query_covers_program(const struct query *query, const struct program *program);
bool query_covers_instance(const struct query *query, const struct instance *instance);

/* Whether it is about some arenas alone, as with -p. */
static inline bool query_names_arenas(const struct query *query)
{
    return query->request.arenas.count > 0;
}

#endif
