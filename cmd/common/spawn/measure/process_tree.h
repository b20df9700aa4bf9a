/*
 * A command and its descendants. We are made a subreaper, so an orphan among them becomes our own
 * child: none can escape being timed or killed.
 */
#ifndef COMMON_SPAWN_MEASURE_PROCESS_TREE_H
#define COMMON_SPAWN_MEASURE_PROCESS_TREE_H

#include "common/base/list.h"
#include "common/spawn/child.h"

typedef LIST(pid_t) pid_list;

/* Of the processes that have ended. */
struct resource_usage {
    int64_t user_time, system_time; /* nanoseconds */
    int64_t peak_memory;            /* bytes, of the largest */
    int64_t context_switches, minor_faults, major_faults;
};

struct process_tree {
    struct child *root;
    bool root_is_stopped; /* by SIGSTOP */
    struct resource_usage usage;
    pid_list unrelated; /* children of ours from before the command: never counted or killed */
};

/* Call this before the root is forked. */
void tree_begin(struct process_tree *tree, struct child *root);

/* Takes note of the processes that have ended or stopped, without waiting. */
void tree_reap(struct process_tree *tree);

/* Kills all its processes, and waits for them. */
void tree_kill(struct process_tree *tree);

void tree_release(struct process_tree *tree);

#endif
