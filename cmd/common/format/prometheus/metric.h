/*
 * What both of Prometheus's formats share: the names and labels that series have there, where the
 * rules are narrower than ours, and the boundaries of histograms.
 */
#ifndef COMMON_FORMAT_PROMETHEUS_METRIC_H
#define COMMON_FORMAT_PROMETHEUS_METRIC_H

#include "common/base/text.h"
#include "snapshot/snapshot.h"

/* The metrics about the counting itself start with this, and no others do. */
#define HEALTH_PREFIX "countd_health_"

struct metric {
    const struct ctr_series *series;
    const char *family;
    const char *labels; /* as they stand between braces; never empty */
};

/*
 * Returns a metric for each series of a snapshot merged by program and user, from its pool, sorted
 * by family. A family has one type, and no two of its metrics have the same labels. The
 * series from first_health on have HEALTH_PREFIX. native says that histograms will be native.
 */
struct metric *name_metrics(struct ctr_snapshot *snapshot, size_t first_health, bool native);

/* The series' help, or its name if that is blank. */
const char *metric_help(const struct metric *metric);

/* Takes the first label off a metric's labels, as Prometheus would read it. False at the end. */
bool metric_next_label(const char **labels, struct text *key, struct text *value);

/* Text for a HELP line, or with quoted for a label's value. */
void metric_add_text(struct text *text, const char *string, bool quoted);

/*
 * Walks the boundaries of a classic histogram. Each is the last value of one of our buckets, so its
 * count is exact. They do not depend on what was observed, so hosts can be added up by le. It
 * starts with its first two members, and zeros.
 */
struct boundary_walk {
    const struct ctr_series *series;
    unsigned per_doubling; /* a power of two up to 16; or 0 for the default, 4 */
    int64_t above;         /* the least value above the boundary */
    ctr_value count;       /* of the observations up to the boundary */
    size_t next_bucket;
};

/* Moves to the next boundary. False after the last finite one. */
bool next_boundary(struct boundary_walk *walk);

#endif
