/* The warnings of a snapshot that ctr-run has put together. */
#ifndef COMMON_QUERY_QUERY_H
#define COMMON_QUERY_QUERY_H

#include "common/print/report.h"
#include "common/query/losses.h"

#define warn_unpublished(snapshot) (warn_of_losses(snapshot, NULL), report_warnings(snapshot))

#endif
