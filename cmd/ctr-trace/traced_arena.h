/* One arena that is being traced: what it records, as events with names. */
#ifndef CTR_TRACE_TRACED_ARENA_H
#define CTR_TRACE_TRACED_ARENA_H

#include "ctr-trace/print.h"
#include "read/trace.h"

#define BATCH_SIZE 1024

/* Its events last until it is filled again, or their arena is closed. */
struct event_batch {
    struct trace_event events[BATCH_SIZE];
    size_t count;
    struct ctr_pool texts;
};

struct traced_arena;

/* Switches recording on. It takes over the arena, even on failure, when it gives NULL. */
struct traced_arena *traced_open(struct ctr_arena *arena, const struct ctr_trace_options *options,
                                 const struct ctr_filter *filter, struct ctr_error *error);

struct ctr_arena *traced_arena(const struct traced_arena *traced);

/* Switches recording off, so that reading comes to an end. */
void traced_stop(struct traced_arena *traced);

enum trace_progress {
    TRACE_BUSY,    /* more events are waiting */
    TRACE_IDLE,    /* none is, but more may come */
    TRACE_DONE,    /* the arena has ended or was stopped, and all has been read */
    TRACE_DAMAGED, /* a warning has said how */
};

/* Fills the batch with the next events. */
enum trace_progress traced_read(struct traced_arena *traced, struct event_batch *batch);

/* Warns of any events that were lost. */
void traced_close(struct traced_arena *traced);

#endif
