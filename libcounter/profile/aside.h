/*
 * Runs a hook's slow work, such as naming a function, so that the program cannot tell.
 *
 * A hook may be called anywhere: in a signal handler, inside malloc, on a coroutine's small stack,
 * or with a function's arguments still in vector registers. So the work is done aside: on a spare
 * stack, with signals and cancellation held off, and with errno and those registers kept.
 */
#ifndef CTR_PROFILE_ASIDE_H
#define CTR_PROFILE_ASIDE_H

typedef void ctr_task(void *context);

/*
 * Calls task(context), but for two cases in which it does nothing. One is when this thread is
 * already in a task, which has called a function that is itself counted, such as the program's own
 * strlen. The other is before libc has started, when the arena's directory cannot be known.
 */
void ctr_run_aside(ctr_task *task, void *context);

#ifdef __x86_64__
/* Calls task(context), and restores the vector registers. It needs 3 KiB of stack for them. */
void ctr_call_keeping_vectors(ctr_task *task, void *context);
#endif

#endif
