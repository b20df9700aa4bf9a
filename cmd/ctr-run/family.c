/* Reaps and kills the command's processes. */
#include "ctr-run/family.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "snapshot/pool.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_our_child(pid_t pid)
{
    siginfo_t info;

    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Not every kernel has /proc/PID/task/TID/children, so ask about each process. */
static struct pids list_children(void)
{
    struct pids children = {0};
    DIR *processes = opendir("/proc");

    if (!processes)
        return children;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        if (pid > 0 && is_our_child(pid))
            APPEND(&children, pid);
    }
    closedir(processes);
    return children;
}

static pid_t *find_stranger(const struct family *family, pid_t pid)
{
    for (size_t i = 0; i < family->strangers.count; i++)
        if (family->strangers.items[i] == pid)
            return &family->strangers.items[i];
    return NULL;
}

void family_begin(struct family *family)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *family = (struct family){.strangers = list_children()};
}

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * INT64_C(1000);
}

static void add_usage(struct usage *usage, const struct rusage *more)
{
    int64_t peak_memory = more->ru_maxrss * INT64_C(1024);

    usage->user_time += nanoseconds(more->ru_utime);
    usage->system_time += nanoseconds(more->ru_stime);
    usage->context_switches += more->ru_nvcsw + more->ru_nivcsw;
    if (peak_memory > usage->peak_memory)
        usage->peak_memory = peak_memory;
}

static bool wait_for(struct family *family, pid_t wanted, int flags)
{
    struct rusage usage;
    int status;
    pid_t pid = wait4(wanted, &status, flags, &usage);

    if (pid <= 0)
        return false;
    if (WIFSTOPPED(status)) {
        if (pid == family->command && WSTOPSIG(status) == SIGSTOP)
            family->state = COMMAND_STOPPED;
        return true;
    }
    pid_t *stranger = find_stranger(family, pid);

    if (stranger)
        *stranger = 0; /* the number may be used again */
    else
        add_usage(&family->usage, &usage);
    if (pid == family->command && family->state != COMMAND_ENDED) {
        family->state = COMMAND_ENDED;
        family->status = status;
    }
    return true;
}

void family_reap(struct family *family)
{
    while (wait_for(family, -1, WNOHANG | WUNTRACED))
        continue;
}

static void kill_child(struct family *family, pid_t pid)
{
    if (find_stranger(family, pid) || kill(pid, SIGKILL) == 0)
        return;
    warning("cannot stop process %d: %s", pid, strerror(errno));
    APPEND(&family->strangers, pid);
}

/* A child's pid cannot be reused until we reap it, so only children are signalled. */
static bool kill_generation(struct family *family)
{
    struct pids children = list_children();
    bool any = false;

    if (family->state != COMMAND_ENDED)
        APPEND(&children, family->command);
    for (size_t i = 0; i < children.count; i++)
        kill_child(family, children.items[i]);
    for (size_t i = 0; i < children.count; i++)
        if (!find_stranger(family, children.items[i]))
            any |= wait_for(family, children.items[i], 0);
    free(children.items);
    return any;
}

void family_kill(struct family *family)
{
    while (kill_generation(family))
        continue;
}

void family_release(struct family *family)
{
    free(family->strangers.items);
}
