/*
 * The collector process, and both ends of the conversation with it. For each run:
 *
 *   ──BEGIN_RUN──▶   ◀──the directory's path──   ──struct run_outcome──▶
 *
 * and at the end, REPORT, which is answered once the report is written.
 */
#include "common/spawn/measure/collector.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/spawn/directory.h"
#include "common/spawn/measure/run_series.h"
#include "common/spawn/measure/totals.h"
#include "common/spawn/signals.h"
#include "read/arena.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SWEEP_INTERVAL (100 * MILLISECOND)

enum collector_request { BEGIN_RUN, REPORT };

/* The runs so far, in the collector. */
struct finished_runs {
    LIST(struct ctr_snapshot) totals;
    LIST(struct run_outcome) outcomes;
};

/* Static, so that every way out of the program can wait for the collector. */
static int channel;
static pid_t collector;

static void send_message(const void *message, size_t size)
{
    send(channel, message, size, MSG_NOSIGNAL);
}

/* If the parent has gone, so does the collector; exiting removes the directory. */
static void receive_from_parent(void *message, size_t size)
{
    if (recv(channel, message, size, 0) != (ssize_t)size)
        exit(trouble_status);
}

/* The pause grows with a sweep's cost, so that many live arenas do not take a whole CPU. */
static void sweep_until_message(struct run_totals *totals, const char *directory)
{
    struct pollfd watch = {channel, POLLIN};
    int64_t cost = 0;

    while (poll(&watch, 1, (int)((SWEEP_INTERVAL + 2 * cost) / MILLISECOND)) <= 0) {
        int64_t start = monotonic_clock();

        totals_sweep(totals, directory);
        cost = monotonic_clock() - start;
    }
}

static void collect_run(const struct measurement *measurement, struct finished_runs *runs)
{
    struct run_totals totals = {.filter = measurement->filter};
    const char *directory = directory_make();
    struct run_outcome outcome;

    send_message(directory, strlen(directory) + 1);
    sweep_until_message(&totals, directory);
    receive_from_parent(&outcome, sizeof(outcome));
    totals_end(&totals, directory);
    directory_remove();
    if (totals.outliving && !outcome.stopped)
        warning("%zu of the arenas outlived the command; what they count from now on is left out",
                totals.outliving);
    APPEND(&runs->totals, totals.snapshot);
    APPEND(&runs->outcomes, outcome);
}

static void report_runs(const struct measurement *measurement, struct finished_runs *runs)
{
    struct ctr_snapshot joined = {0};

    add_run_series(runs->totals.items, runs->outcomes.items, runs->totals.count,
                   &measurement->events, measurement->program);
    each_pointer(run, runs->totals) {
        ctr_snapshot_filter(run, measurement->filter);
        must_succeed(ctr_snapshot_merge(run, CTR_BY_PROGRAM));
    }
    join_runs(&joined, runs->totals.items, runs->totals.count);
    joined.time = wall_clock();
    measurement->report(&joined);
    ctr_snapshot_release(&joined);
}

static _Noreturn void become_collector(const struct measurement *measurement)
{
    struct finished_runs runs = {0};
    enum collector_request request;

    /* Out of reach of what is sent to the command's process group. Signals stay held. */
    setsid();
    setvbuf(stderr, NULL, _IOLBF, 0);
    ctr_arena_guard();
    for (;;) {
        receive_from_parent(&request, sizeof(request));
        if (request == REPORT)
            break;
        collect_run(measurement, &runs);
    }
    report_runs(measurement, &runs);
    send_message("", 1);
    exit(EXIT_SUCCESS);
}

/* Waits for the collector, so that whoever reads our exit status finds the directory gone. */
static void dismiss_collector(void)
{
    shutdown(channel, SHUT_RDWR); /* close() is not enough: a child yet to exec shares it */
    waitpid(collector, NULL, 0);
}

void collector_start(struct measurement *measurement)
{
    probe_events(&measurement->events);
    signals_hold();
    collector = fork_with_channel(&channel);
    if (collector < 0)
        die("cannot start: %s", strerror(errno));
    if (collector == 0)
        become_collector(measurement);
    atexit(dismiss_collector);
}

static void ask_collector(enum collector_request request, void *reply, size_t size)
{
    int status;

    send_message(&request, sizeof(request));
    if (recv(channel, reply, size, 0) > 0)
        return;
    if (waitpid(collector, &status, 0) != collector || !WIFEXITED(status))
        die("the process that collects the totals was killed");
    exit(trouble_status); /* it has said why */
}

void collector_run(const struct measurement *measurement, struct child child,
                   struct run_outcome *outcome)
{
    char directory[PATH_MAX];

    ask_collector(BEGIN_RUN, directory, sizeof(directory));
    child.directory = directory;
    child.dies_with_parent = true;
    run_with_meters(&child, &measurement->events, outcome);
    send_message(outcome, sizeof(*outcome));
}

void collector_finish(void)
{
    char done;

    /* If the report is stuck in a pipe, a signal can end us now: the collector clears up. */
    signals_restore();
    ask_collector(REPORT, &done, 1);
}
