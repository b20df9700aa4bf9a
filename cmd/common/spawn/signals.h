/* Passes signals through to the command. */
#ifndef COMMON_SPAWN_SIGNALS_H
#define COMMON_SPAWN_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Blocks nearly all, so that they wait to be passed on. */
void signals_hold(void);

/* Puts things back as they were before that. */
void signals_restore(void);

/* Passes on those that came while there was no command. */
void signals_pass_pending(pid_t command);

/* Waits for one, SIGCHLD included, and passes it on. A timeout of 0 nanoseconds means none. */
void signals_wait(pid_t command, int64_t timeout);

/* Whether one of them asked for an end. */
bool signals_interrupted(void);

/* Ends this process by a signal, leaving no core. */
_Noreturn void die_by_signal(int number);

#endif
