/* Reaps and kills the command's processes. */
#include "common/spawn/measure/process_tree.h"

#include "common/base/clock.h"
#include "common/base/message.h"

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
static pid_list list_children(void)
{
    pid_list children = {0};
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

static pid_t *find_unrelated(const struct process_tree *tree, pid_t pid)
{
    each_pointer(each, tree->unrelated)
        if (*each == pid)
            return each;
    return NULL;
}

void tree_begin(struct process_tree *tree, struct child *root)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *tree = (struct process_tree){.root = root, .unrelated = list_children()};
}

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * INT64_C(1000);
}

static void add_usage(struct resource_usage *usage, const struct rusage *more)
{
    int64_t peak_memory = more->ru_maxrss * INT64_C(1024);

    usage->user_time += nanoseconds(more->ru_utime);
    usage->system_time += nanoseconds(more->ru_stime);
    usage->context_switches += more->ru_nvcsw + more->ru_nivcsw;
    usage->minor_faults += more->ru_minflt;
    usage->major_faults += more->ru_majflt;
    if (peak_memory > usage->peak_memory)
        usage->peak_memory = peak_memory;
}

/* Returns whether wait4() had anything to tell. */
static bool wait_for(struct process_tree *tree, pid_t wanted, int flags)
{
    struct rusage usage;
    int status;
    pid_t pid = wait4(wanted, &status, flags, &usage);

    if (pid <= 0)
        return false;
    if (WIFSTOPPED(status)) {
        if (pid == tree->root->pid && WSTOPSIG(status) == SIGSTOP)
            tree->root_is_stopped = true;
        return true;
    }
    pid_t *unrelated = find_unrelated(tree, pid);

    if (unrelated)
        *unrelated = 0; /* the number may be used again */
    else
        add_usage(&tree->usage, &usage);
    if (pid == tree->root->pid && !tree->root->ended) {
        tree->root_is_stopped = false;
        child_set_ended(tree->root, status);
    }
    return true;
}

void tree_reap(struct process_tree *tree)
{
    while (wait_for(tree, -1, WNOHANG | WUNTRACED))
        continue;
}

static void kill_child(struct process_tree *tree, pid_t pid)
{
    if (find_unrelated(tree, pid) || kill(pid, SIGKILL) == 0)
        return;
    warning("cannot stop process %d: %s", pid, strerror(errno));
    APPEND(&tree->unrelated, pid);
}

/*
 * Kills our children, whose own children then become ours. Returns whether there were any. Only a
 * child is safe to signal: its pid cannot be reused until we reap it.
 */
static bool kill_generation(struct process_tree *tree)
{
    pid_list children = list_children();
    bool any = false;

    if (!tree->root->ended)
        APPEND(&children, tree->root->pid);
    each_item(pid, children)
        kill_child(tree, pid);
    each_item(pid, children)
        if (!find_unrelated(tree, pid) && wait_for(tree, pid, 0))
            any = true;
    free(children.items);
    return any;
}

void tree_kill(struct process_tree *tree)
{
    while (kill_generation(tree))
        continue;
}

void tree_release(struct process_tree *tree)
{
    free(tree->unrelated.items);
}
