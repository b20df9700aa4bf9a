/* The arenas that are being traced, and where their events go. */
#ifndef CTR_TRACE_SESSION_H
#define CTR_TRACE_SESSION_H

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/print/output.h"
#include "ctr-trace/traced_arena.h"

#include <sys/types.h>

/* How long to wait when there is nothing to read: a small part of what the ring holds. */
#define SESSION_PAUSE (10 * MILLISECOND)

struct trace_session {
    struct ctr_trace_options options; /* with from_start, the arenas are ours to remove */
    const struct ctr_filter *filter;
    struct output output;
    int64_t remaining; /* how many more events to print */
    size_t opened;     /* how many arenas there have been */
    bool any_span, any_damage;
    LIST(struct traced_arena *) arenas;
    LIST(uint64_t) dropped; /* the ids of arenas that we are done with, though they live on */
};

/* Takes over an arena, unless it has had that one already. Returns 0, or -1 with the cause. */
int session_add(struct trace_session *session, struct ctr_arena *arena, struct ctr_error *error);

/* Prints a batch from each arena, and drops those that are done. Returns whether there is more. */
bool session_print(struct trace_session *session);

/* Switches recording off everywhere, and prints the rest. */
void session_finish(struct trace_session *session);

/* The two things that can be traced. Each returns the exit status. */
int follow_processes(struct trace_session *session, const pid_t *pids, size_t count);
int follow_command(struct trace_session *session, char **command);

static inline bool narrows_timers(const struct ctr_filter *filter)
{
    return filter->selectors.count || filter->labels.count;
}

#endif
