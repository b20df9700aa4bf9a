/* Prometheus's text format. */
#ifndef COMMON_PROMETHEUS_H
#define COMMON_PROMETHEUS_H

#include "common/text.h"

/* Merges the snapshot by program and user, and prints it. */
void print_snapshot_prometheus(struct ctr_snapshot *snapshot, FILE *file);

#endif
