/* A span or a mark, as the outputs get it. */
#ifndef CTR_TRACE_EVENT_H
#define CTR_TRACE_EVENT_H

#include "snapshot/snapshot.h"

struct trace_event {
    const struct ctr_origin *origin;
    const struct ctr_series *timer; /* NULL for a mark */
    const char *name;               /* the timer as a selector, or the mark's text */
    uint64_t arena;                 /* its id */
    int64_t time;                   /* a span's start, in nanoseconds since the epoch */
    int64_t start;                  /* the same on its process's clock, by which spans nest */
    int64_t duration;
    int32_t pid, tid;
    bool preempted;
};

static inline const char *event_kind(const struct trace_event *event)
{
    if (!event->timer)
        return "mark";
    return event->preempted ? "preempted" : "span";
}

#endif
