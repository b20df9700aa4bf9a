/* Starts the command with its meters attached, and watches it to its end or to its limit. */
#include "common/spawn/measure/run.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/spawn/child.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* The kernel holds each task against a limit by itself, so the total of several must be polled. */
#define POLL_INTERVAL MILLISECOND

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
        tree_reap(tree);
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
    struct process_tree tree;

    tree_begin(&tree, child);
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
    tree_release(&tree);
    child_finish(child);
}
