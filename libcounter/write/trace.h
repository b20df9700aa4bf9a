/* Records spans and marks for ctr-trace. Safe in a signal handler; errno is kept. */
#ifndef CTR_WRITE_TRACE_H
#define CTR_WRITE_TRACE_H

#include "format/layout.h"
#include "write/atomic.h"

/* Switches a new arena on, if $CTR_TRACE asks for that. */
void ctr_trace_begin(struct ctr_layout_header *header);

/* Call the functions below only when this is true. */
static inline bool ctr_trace_is_on(const struct ctr_layout_header *header)
{
    return unlikely(load_relaxed(&header->trace_until));
}

/* record is the timer's offset, and start is in ticks. Returns duration, for a tail call. */
int64_t ctr_trace_span(uint32_t record, uint64_t start, int64_t duration, bool preempted);
void ctr_trace_mark(const struct ctr_layout_mark *mark);

#endif
