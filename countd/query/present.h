/* The present, which is read from the arenas themselves just as a command would read it. */
#ifndef COUNTD_QUERY_PRESENT_H
#define COUNTD_QUERY_PRESENT_H

#include "collect/discovery.h"
#include "query/query.h"

/* Roughly how many bytes of series that would go through. */
size_t present_work(const struct discovery *discovery, const struct query *query);

void report_present(const struct discovery *discovery, const struct query *query,
                    struct ctr_snapshot *snapshot);

#endif
