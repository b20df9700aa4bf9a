/* The names and labels that series have in Prometheus, whose rules are narrower than ours. */
#ifndef COMMON_FORMAT_METRIC_H
#define COMMON_FORMAT_METRIC_H

#include "common/base/text.h"
#include "snapshot/snapshot.h"

struct metric {
    const struct ctr_series *series;
    const char *family;
    const char *labels; /* as they stand between braces; never empty */
};

/*
 * Returns a metric for each series of a snapshot merged by program and user, from its pool, sorted
 * by family. A family has one type, and no two of its metrics have the same labels.
 */
struct metric *name_metrics(struct ctr_snapshot *snapshot);

/* Text for a HELP line, or with quoted for a label's value. */
void metric_add_text(struct text *text, const char *string, bool quoted);

#endif
