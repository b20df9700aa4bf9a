/*
 * The one call by which a command has its question answered. It picks the source, makes at most
 * one connection, and gives a finished answer: filtered, grouped and sorted, with the span that it
 * covers, and with just the losses that bear on it. So no command knows where its numbers are from.
 */
#ifndef COMMON_ASK_ASK_H
#define COMMON_ASK_ASK_H

#include "common/request/answer.h"

/*
 * Fills an empty answer. The steps of a history go to request->take_step, each a finished answer
 * too; what is left is the answer for its whole range, with no series.
 *
 * An increase with no range is over a second. One that is read from arenas takes as long as its
 * window, unless the request has a follower.
 *
 * The request keeps what was looked up for it: its times, and the arenas of its pids. So asking
 * again means the same range, and finds a process that has since exited.
 *
 * The error is ready to print, and says what to do. It is -ESRCH if countd is needed and none is
 * running, and -EINVAL if the request cannot be answered as it stands. Even then the answer may
 * hold warnings, and must be released.
 */
int ask(struct request *request, struct answer *answer, struct ctr_error *error);

#endif
