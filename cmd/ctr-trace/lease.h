/*
 * An arena records only for CTR_TRACE_LEASE at a time, so that it stops if its tracer is killed. A
 * lease keeps it recording for as long as we run, even while our output is blocked.
 */
#ifndef CTR_TRACE_LEASE_H
#define CTR_TRACE_LEASE_H

#include "read/trace.h"

struct lease {
    struct ctr_tracer *tracer;
    bool lapsed; /* recording was off for a time, so events are missing; read it once ended */
    struct lease *next;
};

/* Switches recording on. With from_start it should be on already, or else the lease has lapsed. */
void lease_begin(struct lease *lease, struct ctr_tracer *tracer, bool from_start);

void lease_end(struct lease *lease);

#endif
