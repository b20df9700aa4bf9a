/* Prometheus's text format. */
#ifndef COMMON_FORMAT_PROMETHEUS_H
#define COMMON_FORMAT_PROMETHEUS_H

#include "common/base/text.h"
#include "snapshot/snapshot.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Merges the snapshot by program and user, and prints it. */
void print_snapshot_prometheus(struct ctr_snapshot *snapshot, FILE *file);

/* The same a piece at a time, so that a caller can stream it. */
struct exposition;

/* Merges the snapshot, which then owns the result, and must not change while that is in use. */
struct exposition *prometheus_prepare(struct ctr_snapshot *snapshot);

/* Adds the lines of the next series; false once there are no more. */
bool prometheus_add_piece(struct text *text, struct exposition *exposition);

#endif
