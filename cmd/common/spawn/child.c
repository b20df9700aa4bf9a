/* Takes signals synchronously, and forks, execs and waits for a user's command. */
#include "common/spawn/child.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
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

/* Passes on the signals that came while there was no command. */
static void pass_pending_signals(pid_t command)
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

/* Returns only on failure, with errno set. */
static void execute(const struct child *child)
{
    if (child->directory && (setenv("CTR_DIR", child->directory, 1) || setenv("CTR_KEEP", "1", 1)))
        return;
    if (child->preload && setenv("LD_PRELOAD", child->preload, 1))
        return;
    if (child->padding && setenv("CTR_PADDING", format_text("%*s", (int)child->padding, ""), 1))
        return;
    if (child->working_directory &&
        (chdir(child->working_directory) < 0 || setenv("PWD", child->working_directory, 1)))
        return;
    if (child->input && dup2(child->input, STDIN_FILENO) < 0)
        return;
    int output = child->output;

    if (output == DISCARD_OUTPUT)
        output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (output && dup2(output, STDOUT_FILENO) < 0)
        return;
    execvp(child->command[0], child->command);
}

static _Noreturn void become_command(const struct child *child, int channel)
{
    char go;

    if (child->dies_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(channel, &go, 1) != 1)
        _exit(EXIT_FAILED);
    signals_restore();
    execute(child);
    int cause = errno;

    send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(EXIT_FAILED);
}

/*
 * If standard input, output or error is closed, the next socket would take its number, and be read
 * or written in its place. What stands in for it cannot be written to, and closes on exec.
 */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

pid_t fork_with_channel(int *channel)
{
    int ends[2];

    reserve_standard_descriptors();
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t pid = fork();
    int ours = pid == 0 ? 1 : 0;

    *channel = ends[ours];
    close(ends[1 - ours]);
    return pid;
}

void child_fork(struct child *child)
{
    child->pid = fork_with_channel(&child->channel);
    if (child->pid < 0)
        die("cannot start %s: %s", child->command[0], strerror(errno));
    if (child->pid == 0)
        become_command(child, child->channel);
}

void child_start(struct child *child)
{
    pass_pending_signals(child->pid);
    child->started = monotonic_clock();
    send(child->channel, "", 1, MSG_NOSIGNAL);
}

void child_set_ended(struct child *child, int status)
{
    assert(!child->ended);
    child->ended = true;
    child->status = status;
    child->wall_time = monotonic_clock() - child->started;
}

bool child_has_ended(struct child *child)
{
    int status;

    if (!child->ended && waitpid(child->pid, &status, WNOHANG) == child->pid)
        child_set_ended(child, status);
    return child->ended;
}

void child_wait(struct child *child)
{
    while (!child_has_ended(child))
        signals_wait(child->pid, WAIT_FOREVER);
    child_finish(child);
}

void child_finish(struct child *child)
{
    int cause;
    bool exec_failed = recv(child->channel, &cause, sizeof(cause), MSG_DONTWAIT) == sizeof(cause);

    close(child->channel);
    if (!exec_failed)
        return;
    if (!child->keeps_trouble_status)
        trouble_status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    die("cannot run %s: %s", child->command[0], strerror(cause));
}

int pass_on_status(int status)
{
    /* A shell leaves a loop on Ctrl-C only if its child died of the signal. */
    if (WIFSIGNALED(status))
        die_by_signal(WTERMSIG(status));
    return WEXITSTATUS(status);
}
