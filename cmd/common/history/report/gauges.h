/* A gauge's least, greatest and mean over a span: a program's, or one process's. */
#ifndef COMMON_HISTORY_REPORT_GAUGES_H
#define COMMON_HISTORY_REPORT_GAUGES_H

#include "common/history/report/draft.h"

/*
 * Over the draft's span, of an instance's share or, if that is NULL, of the total. Whatever cannot
 * be given exactly is left unknown.
 */
struct ctr_level gauge_over_span(const struct program_draft *draft, const struct series *series,
                                 const struct instance *instance);

/* Whether the request names one of those three statistics. */
bool request_describes_levels(const struct request *request);

#endif
