/* The command and its descendants. Orphans become our children, so none is out of reach. */
#ifndef CTR_RUN_FAMILY_H
#define CTR_RUN_FAMILY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct pids {
    pid_t *items;
    size_t count, capacity;
};

/* Of the processes that have ended. */
struct usage {
    int64_t user_time, system_time; /* nanoseconds */
    int64_t peak_memory;            /* bytes, of the largest */
    int64_t context_switches;
};

struct family {
    pid_t command;
    enum { COMMAND_RUNNING, COMMAND_STOPPED, COMMAND_ENDED } state;
    int status; /* as wait() gives it, once ended */
    struct usage usage;
    struct pids strangers; /* our children from before the command: never counted or killed */
};

/* Call this before starting the command. */
void family_begin(struct family *family);

/* Takes note of what has ended or stopped, without waiting. */
void family_reap(struct family *family);

/* Kills them all, and waits for them. */
void family_kill(struct family *family);

void family_release(struct family *family);

#endif
