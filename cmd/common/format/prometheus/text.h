/* Prometheus's text format, version 0.0.4. */
#ifndef COMMON_FORMAT_PROMETHEUS_TEXT_H
#define COMMON_FORMAT_PROMETHEUS_TEXT_H

#include "common/format/prometheus/metric.h"

/* A comment, for whoever looks at a scrape. */
void prometheus_add_warning(struct text *text, const char *warning);

/* The HELP and TYPE lines of the family that the metric starts. */
void prometheus_add_heading(struct text *text, const struct metric *metric);

/* buckets is as per_doubling in boundaries.h. */
void prometheus_add_samples(struct text *text, const struct metric *metric, unsigned buckets);

#endif
