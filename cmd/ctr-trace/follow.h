/* The two things that can be traced. Each returns the exit status. */
#ifndef CTR_TRACE_FOLLOW_H
#define CTR_TRACE_FOLLOW_H

#include "ctr-trace/session.h"

#include <sys/types.h>

int follow_processes(struct trace_session *session, const pid_t *pids, size_t count);
int follow_command(struct trace_session *session, char **command);

static inline bool narrows_timers(const struct ctr_filter *filter)
{
    return filter->selectors.count || filter->labels.count;
}

#endif
