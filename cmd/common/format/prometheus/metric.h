/* The names and labels that series have in Prometheus, whose rules are narrower than ours. */
#ifndef COMMON_FORMAT_PROMETHEUS_METRIC_H
#define COMMON_FORMAT_PROMETHEUS_METRIC_H

#include "common/base/text.h"
#include "snapshot/snapshot.h"

struct metric {
    const struct ctr_series *series;
    const char *family;
    const char *labels; /* as they stand between braces; never empty */
};

/*
 * Returns a metric for each series of a snapshot merged by program and user, from its pool, sorted
 * by family. A family has one type, and no two of its metrics have the same labels. The
 * series from first_health on are those of health.h. native says that histograms will be native.
 */
struct metric *name_metrics(struct ctr_snapshot *snapshot, size_t first_health, bool native);

/* The series' help, or its name if that is blank. */
const char *metric_help(const struct metric *metric);

/* Takes the first label off a metric's labels, as Prometheus would read it. False at the end. */
bool metric_next_label(const char **labels, struct text *key, struct text *value);

/* Text for a HELP line, or with quoted for a label's value. */
void metric_add_text(struct text *text, const char *string, bool quoted);

#endif
