/* Prometheus's protobuf format, io.prometheus.client, which alone carries native histograms. */
#ifndef COMMON_FORMAT_PROMETHEUS_PROTOBUF_H
#define COMMON_FORMAT_PROMETHEUS_PROTOBUF_H

#include "common/format/prometheus/metric.h"

/*
 * Adds one MetricFamily, after its length. A histogram has its classic boundaries too, for a
 * scraper that is told to keep both; buckets is as per_doubling in struct boundary_walk.
 */
void protobuf_add_family(struct text *bytes, const struct metric *metrics, size_t count,
                         unsigned buckets);

#endif
