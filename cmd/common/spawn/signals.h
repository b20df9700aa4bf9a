/*
 * Passes signals through to a command that we run. They are blocked and taken one at a time, so no
 * handler is involved, and none is lost while there is no command yet.
 */
#ifndef COMMON_SPAWN_SIGNALS_H
#define COMMON_SPAWN_SIGNALS_H

#include <stdint.h>
#include <sys/types.h>

#define WAIT_FOREVER 0

/* Blocks nearly all signals, so that they wait to be passed on. */
void signals_hold(void);

/* Puts back the signal mask, and the action for SIGCHLD, that signals_hold() found. */
void signals_restore(void);

/* Passes on the signals that came while there was no command. */
void signals_pass_pending(pid_t command);

/* Waits up to timeout nanoseconds for one signal, SIGCHLD included, and passes it on. */
void signals_wait(pid_t command, int64_t timeout);

/* The latest signal taken that was a request to end, such as SIGINT or SIGTERM; or 0. */
int signals_interrupted(void);

/* Ends this process by a signal, leaving no core. */
_Noreturn void die_by_signal(int number);

#endif
