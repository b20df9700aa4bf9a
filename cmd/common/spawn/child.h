/*
 * Runs a user's command as a child process, as env(1) and timeout(1) do: its descriptors, signals
 * and exit status pass through. Call signals_hold() first.
 *
 * Starting takes two steps, so that counters can be attached to the process before it runs the
 * command, and so that the fork is no part of the command's time.
 */
#ifndef COMMON_SPAWN_CHILD_H
#define COMMON_SPAWN_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The exit statuses of env(1) and timeout(1). */
enum { EXIT_STOPPED = 124, EXIT_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* For child.output. */
#define DISCARD_OUTPUT (-1)

struct child {
    /* The caller sets these. All but the command may be left zero. */
    char **command;
    const char *directory; /* where its arenas go, and stay after their processes have ended */
    const char *working_directory;
    const char *preload;       /* its $LD_PRELOAD */
    size_t padding;            /* bytes to add to its environment, which move its stack down */
    int input, output;         /* descriptors to be its standard input and output */
    bool keeps_trouble_status; /* we exit with that, not 126 or 127, if it cannot be run */
    bool dies_with_parent;     /* if we are sent SIGKILL, which cannot be passed on */

    pid_t pid;
    int channel;     /* a byte sent lets the child exec; an errno comes back if that fails */
    int64_t started; /* by the monotonic clock */

    bool ended;
    int status;        /* as wait() gives it */
    int64_t wall_time; /* nanoseconds */
};

/* Makes the process, which waits for child_start(). Dies on failure. */
void child_fork(struct child *child);

void child_start(struct child *child);

/* Waits for it to end, passing signals on, and then calls child_finish(). */
void child_wait(struct child *child);

/* In place of that, for a caller with work to do meanwhile. It does not block. */
bool child_has_ended(struct child *child);

/* For a caller that has reaped the process itself. */
void child_set_ended(struct child *child, int status);

/* Releases an ended child. If its command could not be run, says why and exits. */
void child_finish(struct child *child);

/* fork(), with a socket between the two processes that keeps messages whole. */
pid_t fork_with_channel(int *channel);

/* Returns the exit status in a wait() status; or, if that is a signal, dies of the same. */
int pass_on_status(int status);

#define WAIT_FOREVER 0

/*
 * Blocks nearly all signals. They are then taken one at a time and passed on, so no handler is
 * involved, and none is lost while there is no command yet.
 */
void signals_hold(void);

/* Puts back the signal mask, and the action for SIGCHLD, that signals_hold() found. */
void signals_restore(void);

/* Waits up to timeout nanoseconds for one signal, SIGCHLD included, and passes it on. */
void signals_wait(pid_t command, int64_t timeout);

/* The latest signal taken that was a request to end, such as SIGINT or SIGTERM; or 0. */
int signals_interrupted(void);

/* Ends this process by a signal, leaving no core. */
_Noreturn void die_by_signal(int number);

/*
 * Makes a $CTR_DIR for one run alone, so that every arena in it is that run's; or dies. It is
 * removed at exit, if not before. There is one at a time.
 */
const char *directory_make(void);

void directory_remove(void);

#endif
