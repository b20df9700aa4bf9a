/*
 * A snapshot for Prometheus, with each program's processes added up. A series has the same name and
 * labels in both formats, and no two series ever have the same. See countd-http(7).
 */
#ifndef COMMON_FORMAT_PROMETHEUS_H
#define COMMON_FORMAT_PROMETHEUS_H

#include "common/base/text.h"
#include "snapshot/snapshot.h"

#define PROMETHEUS_TEXT_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define PROMETHEUS_PROTOBUF_TYPE                                                                   \
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited"

/* Merges the snapshot by program and user, and prints it as text. */
void print_snapshot_prometheus(struct ctr_snapshot *snapshot, FILE *file);

/* The same a piece at a time, so that a caller can stream it. */
struct exposition;
struct metric;

struct exposition_options {
    unsigned buckets; /* boundaries for each doubling: 1, 2, 4, 8 or 16; 0 for the default */
    bool health;      /* adds each program's liveness and losses, which only countd knows */
    /* protobuf_add_family(), or NULL for text. It is passed in so that only countd loads libm. */
    void (*protobuf)(struct text *, const struct metric *, size_t count, unsigned buckets);
};

/* Merges the snapshot, which then owns the result, and must not change while that is in use. */
struct exposition *prometheus_prepare(struct ctr_snapshot *snapshot,
                                      struct exposition_options options);

/* Adds the next series, or in protobuf all those of the next name; false once there are no more. */
bool prometheus_add_piece(struct text *text, struct exposition *exposition);

#endif
