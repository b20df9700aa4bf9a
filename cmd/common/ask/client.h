/*
 * Asks countd. Each call is one exchange. It fails with -ENOENT when no countd runs, -EINVAL when
 * it refuses the request, and with another code for other trouble; the error is ready to print.
 *
 * countd knows an arena only by its name, so each call adds the arenas of request->pids to
 * request->arenas. They stay there, and a later call finds them though the process has exited.
 */
#ifndef COMMON_ASK_CLIENT_H
#define COMMON_ASK_CLIENT_H

#include "common/request/answer.h"

/* Fills an empty snapshot with the request's series, for another type and period if need be. */
int client_snapshot(struct request *request, enum request_type type, struct period period,
                    struct ctr_snapshot *snapshot, struct ctr_error *error);

/*
 * Gets one step of a history. step->present has the totals and the marks since the step before,
 * and the span is the time since then; the first has none. It may change the answer, but not keep
 * it.
 */
typedef void step_visitor(void *context, struct answer *step);

/* Visits each step of the period, oldest first. The warnings of all go to one snapshot. */
int client_history(struct request *request, struct period period, step_visitor *visit,
                   void *context, struct ctr_snapshot *warnings, struct ctr_error *error);

#endif
