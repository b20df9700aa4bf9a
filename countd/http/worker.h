/*
 * A child process that works out one large reply from its copy of countd's memory. However long
 * that takes, and whatever the client asked for, the parent goes on sampling.
 */
#ifndef COUNTD_HTTP_WORKER_H
#define COUNTD_HTTP_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct sampler;

/* In memory that the two share. The child writes it. */
struct worker_progress {
    _Atomic int status;    /* the reply's, which is set before any of the body is written */
    _Atomic size_t series; /* how many it holds */
    _Atomic bool complete; /* it has written all of the body */
};

struct worker {
    pid_t pid; /* 0 in the child */
    int fd;    /* this side's end of the pipe for the body; the parent's does not block */
    struct worker_progress *progress;
};

/*
 * Returns twice, as fork() does, or else NULL. The child keeps only the descriptors that answers
 * read, so it must not sample, and it ends by _exit().
 */
struct worker *worker_start(const struct sampler *sampler);

/* Kills it, without waiting. Accepts NULL. */
void worker_stop(struct worker *worker);

/* Reaps those that were stopped and have ended; or all of them, if it may wait. */
void workers_reap(bool wait);

#endif
