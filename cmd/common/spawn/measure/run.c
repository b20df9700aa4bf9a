/*
 * Starts the command with its meters attached, and watches it to its end or to its limit. We are
 * made a subreaper, so an orphan among its descendants becomes our own child: none can escape being
 * timed or killed.
 */
#include "common/spawn/measure/run.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/spawn/child.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel holds each task against a limit by itself, so the total of several must be polled. */
#define POLL_INTERVAL MILLISECOND

typedef LIST(pid_t) pid_list;

/* The command and its descendants. */
struct process_tree {
    struct child *root;
    bool root_is_stopped; /* by SIGSTOP */
    struct resource_usage usage;
    pid_list unrelated; /* children of ours from before the command: never counted or killed */
};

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

/* Kills all its processes, and waits for them. */
static void tree_kill(struct process_tree *tree)
{
    while (kill_generation(tree))
        continue;
}

static void open_meters(struct meter *meters, const struct kernel_events *events, pid_t pid)
{
    for (size_t i = 0; i < events->count; i++) {
        int result = meter_open(&meters[i], &events->items[i], pid);

        if (result < 0)
            die("cannot count %s: %s", events->items[i].name, strerror(-result));
    }
}

static bool reached_limit(struct process_tree *tree, const struct meter *meter)
{
    const struct kernel_event *event = meter->event;
    struct event_count done = meter_read(meter);

    if (done.share == 0) {
        tree_kill(tree);
        die("--stop-after %s: the processor has no counter free", event->name);
    }
    if (done.value >= event->limit)
        return true;
    /* The counter that stops the command includes aborted transactions, and so may be early. */
    if (tree->root_is_stopped) {
        meter_rearm(meter, event->limit - done.value);
        kill(tree->root->pid, SIGCONT);
        tree->root_is_stopped = false;
    }
    return false;
}

/* Returns whether the limit was reached, even by a command that ended before we saw it. */
static bool supervise(struct process_tree *tree, const struct meter *limited)
{
    for (;;) {
        while (wait_for(tree, -1, WNOHANG | WUNTRACED))
            continue;
        if (limited && reached_limit(tree, limited))
            return true;
        if (tree->root->ended)
            return false;
        signals_wait(tree->root->pid, limited ? POLL_INTERVAL : WAIT_FOREVER);
    }
}

static struct ctr_ending ending_of(int status, bool stopped)
{
    if (stopped)
        return (struct ctr_ending){CTR_ENDING_STOPPED};
    if (WIFSIGNALED(status))
        return (struct ctr_ending){CTR_ENDING_KILLED, WTERMSIG(status)};
    if (WEXITSTATUS(status) != 0)
        return (struct ctr_ending){CTR_ENDING_FAILED, WEXITSTATUS(status)};
    return (struct ctr_ending){CTR_ENDING_SUCCEEDED};
}

void run_with_meters(struct child *child, const struct kernel_events *events,
                     struct run_outcome *outcome)
{
    const struct kernel_event *limited = limited_event(events);
    struct meter meters[MAX_EVENTS];
    struct process_tree tree = {.root = child, .unrelated = list_children()};

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    child_fork(child);
    open_meters(meters, events, child->pid);
    child_start(child);
    bool stopped = supervise(&tree, limited ? &meters[limited - events->items] : NULL);

    outcome->wall_time = monotonic_clock() - child->started;

    /* Before any killing, which would cause events of its own. */
    for (size_t i = 0; i < events->count; i++) {
        outcome->counts[i] = meter_read(&meters[i]);
        meter_close(&meters[i]);
    }
    if (limited && stopped) {
        tree_kill(&tree);
        warning("stopped: %s reached %" PRId64, limited->name, limited->limit);
    }
    outcome->ending = ending_of(child->status, stopped);
    outcome->usage = tree.usage;
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].from_rusage)
            outcome->counts[i] =
                (struct event_count){count_in_usage(&events->items[i], &tree.usage), 1};
    free(tree.unrelated.items);
    child_finish(child);
}
