/*
 * The boundaries of a classic Prometheus histogram. Each is the last value of one of our buckets,
 * so its count is exact. They do not depend on what was observed, so hosts can be added up by le.
 */
#ifndef COMMON_FORMAT_PROMETHEUS_BOUNDARIES_H
#define COMMON_FORMAT_PROMETHEUS_BOUNDARIES_H

#include "snapshot/snapshot.h"

/* It starts with its first two members, and zeros. */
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
