/* Series about the counting itself: whether each program runs, and what of it went uncounted. */
#ifndef COMMON_FORMAT_PROMETHEUS_HEALTH_H
#define COMMON_FORMAT_PROMETHEUS_HEALTH_H

#include "snapshot/snapshot.h"

/* Their metrics' names start with this, and no others do. */
#define HEALTH_PREFIX "countd_health_"

/* Adds them at the end of a merged snapshot, zeros too, so that a first loss is an increase. */
void add_health_series(struct ctr_snapshot *snapshot);

#endif
