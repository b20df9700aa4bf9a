/* Takes signals synchronously, and sends on those that the command did not get itself. */
#include "common/spawn/signals.h"

#include "common/base/clock.h"
#include "common/base/list.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Signals belong to the whole process, and so does this state. */
static sigset_t held, original_mask;
static sighandler_t original_child_action;
static int interrupted;

void signals_hold(void)
{
    /* Job control acts on the whole group, and the arena reader handles SIGBUS. */
    static const int unheld[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGBUS};

    sigfillset(&held);
    for (size_t i = 0; i < LENGTH(unheld); i++)
        sigdelset(&held, unheld[i]);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* If SIGCHLD were ignored, there would be no status to wait for. */
    original_child_action = signal(SIGCHLD, SIG_DFL);
}

void signals_restore(void)
{
    signal(SIGCHLD, original_child_action);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static bool asks_for_end(int number)
{
    struct sigaction action;

    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

static bool take_signal(siginfo_t *info, const struct timespec *timeout)
{
    if (sigtimedwait(&held, info, timeout) < 0)
        return false;
    if (asks_for_end(info->si_signo))
        interrupted = info->si_signo;
    return true;
}

/*
 * Whether the command will miss a signal unless we send it. One from another process (si_code <= 0)
 * came to us alone. One from the terminal went to the whole process group, but for a hang-up, which
 * goes only to the session's leader.
 */
static bool meant_for_command(const siginfo_t *info, pid_t command)
{
    if (info->si_signo == SIGCHLD)
        return false;
    if (info->si_code <= 0)
        return info->si_pid != command && info->si_pid != getpid();
    return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

void signals_pass_pending(pid_t command)
{
    siginfo_t info;

    while (take_signal(&info, &(struct timespec){0}))
        if (info.si_signo != SIGCHLD && info.si_signo != SIGPIPE)
            kill(command, info.si_signo);
}

void signals_wait(pid_t command, int64_t timeout)
{
    struct timespec span = {timeout / SECOND, timeout % SECOND};
    siginfo_t info;

    if (take_signal(&info, timeout == WAIT_FOREVER ? NULL : &span) &&
        meant_for_command(&info, command))
        kill(command, info.si_signo);
}

int signals_interrupted(void)
{
    return interrupted;
}

void die_by_signal(int number)
{
    sigset_t only;

    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(128 + number); /* a container's first process is immune */
}
