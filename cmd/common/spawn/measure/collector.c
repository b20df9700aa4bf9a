/*
 * The collector process, and both ends of the conversation with it. For each run:
 *
 *   ──a request──▶   ◀──the directory's path──   ──struct run_outcome──▶
 *
 * A last request asks for the report, and is answered with its status once it is written.
 */
#include "common/spawn/measure/collector.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/values.h"
#include "common/spawn/directory.h"
#include "common/spawn/measure/allocations.h"
#include "common/spawn/measure/run_series.h"
#include "common/spawn/measure/totals.h"
#include "common/spawn/signals.h"
#include "read/arena.h"
#include "snapshot/merge.h"

#include <assert.h>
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

#define MAX_REPEATS 10000

struct collector_request {
    enum { COLLECT_RUN, COLLECT_WARM_UP, COLLECT_REPORT } type;
    int group;
};

/* One group's runs so far, in the collector. */
struct finished_runs {
    LIST(struct ctr_snapshot) totals;
    LIST(struct run_outcome) outcomes;
};

/* Static, so that every way out of the program can wait for the collector. */
static int channel;
static pid_t collector;

int take_repeats(void *target, const char *value, struct ctr_error *error)
{
    return parse_integer(value, 1, MAX_REPEATS, target, error);
}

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

/* Fills an empty snapshot with the totals of the run that is about to start. */
static void collect_run(const struct measurement *measurement, int group,
                        struct ctr_snapshot *snapshot, struct run_outcome *outcome)
{
    /* allocations_review() reads a series of its own, which a filter might drop. */
    struct run_totals totals = {.filter = measurement->allocations ? NULL : measurement->filter};
    const char *directory = directory_make();

    send_message(directory, strlen(directory) + 1);
    sweep_until_message(&totals, directory);
    receive_from_parent(outcome, sizeof(*outcome));
    totals_end(&totals, directory);
    directory_remove();
    *snapshot = totals.snapshot;
    if (totals.outliving && outcome->ending.type != CTR_ENDING_STOPPED)
        must_succeed(ctr_snapshot_add_loss(
            snapshot, &(struct ctr_loss){CTR_LOSS_OUTLIVED, .count = (int64_t)totals.outliving}));
    if (measurement->allocations)
        allocations_review(snapshot, measurement->commands[group][0]);
}

/* The program of the run.* and perf.* series. All groups have the same, so that they compare. */
static const char *program_name(const struct measurement *measurement)
{
    const char *chosen = getenv("CTR_PROGRAM");
    char **command = measurement->commands[1] ? measurement->commands[1] : measurement->commands[0];

    return chosen && *chosen ? chosen : basename(command[0]);
}

/* Fills an empty snapshot with a group's totals, and releases its runs. */
static void join_group(const struct measurement *measurement, struct finished_runs *runs,
                       struct ctr_snapshot *joined)
{
    add_run_series(runs->totals.items, runs->outcomes.items, runs->totals.count,
                   &measurement->events, program_name(measurement));
    each_pointer(run, runs->totals) {
        ctr_snapshot_filter(run, measurement->filter);
        must_succeed(ctr_snapshot_merge(run, CTR_BY_PROGRAM));
    }
    join_runs(joined, runs->totals.items, runs->totals.count);
    joined->time = wall_clock();
    each_pointer(run, runs->totals)
        ctr_snapshot_release(run);
    free(runs->totals.items);
    free(runs->outcomes.items);
}

static void collect_until_report(const struct measurement *measurement,
                                 struct finished_runs *groups)
{
    for (;;) {
        struct collector_request request;
        struct ctr_snapshot totals;
        struct run_outcome outcome;

        receive_from_parent(&request, sizeof(request));
        if (request.type == COLLECT_REPORT)
            return;
        collect_run(measurement, request.group, &totals, &outcome);
        if (request.type == COLLECT_WARM_UP) {
            ctr_snapshot_release(&totals);
        } else {
            APPEND(&groups[request.group].totals, totals);
            APPEND(&groups[request.group].outcomes, outcome);
        }
    }
}

static _Noreturn void become_collector(const struct measurement *measurement)
{
    struct finished_runs groups[MAX_GROUPS] = {0};
    struct ctr_snapshot totals[MAX_GROUPS] = {0};

    /* Out of reach of what is sent to the command's process group. Signals stay held. */
    setsid();
    setvbuf(stderr, NULL, _IOLBF, 0);
    ctr_arena_guard();
    collect_until_report(measurement, groups);
    for (int i = 0; i < MAX_GROUPS && measurement->commands[i]; i++)
        join_group(measurement, &groups[i], &totals[i]);
    int status = measurement->report(totals);

    for (int i = 0; i < MAX_GROUPS; i++)
        ctr_snapshot_release(&totals[i]);
    send_message(&status, sizeof(status));
    exit(EXIT_SUCCESS);
}

void collector_dismiss(void)
{
    shutdown(channel, SHUT_RDWR); /* close() is not enough: a child yet to exec shares it */
    waitpid(collector, NULL, 0);
}

void collector_start(struct measurement *measurement)
{
    probe_events(&measurement->events);
    if (measurement->allocations)
        measurement->child.preload = allocations_preload();
    signals_hold();
    collector = fork_with_channel(&channel);
    if (collector < 0)
        die("cannot start: %s", strerror(errno));
    if (collector == 0)
        become_collector(measurement);
    atexit(collector_dismiss);
    if (measurement->repeats > 1 || measurement->commands[1])
        replay_prepare(&measurement->replay);
}

static void ask_collector(struct collector_request request, void *reply, size_t size)
{
    int status;

    send_message(&request, sizeof(request));
    if (recv(channel, reply, size, 0) > 0)
        return;
    if (waitpid(collector, &status, 0) != collector || !WIFEXITED(status))
        die("the process that collects the totals was killed");
    exit(trouble_status); /* it has said why */
}

struct ctr_ending collector_run(struct measurement *measurement, int group, bool warm_up)
{
    struct collector_request request = {warm_up ? COLLECT_WARM_UP : COLLECT_RUN, group};
    struct child child = measurement->child;
    struct run_outcome outcome = {0};
    char directory[PATH_MAX];

    assert(group >= 0 && group < MAX_GROUPS && measurement->commands[group]);
    ask_collector(request, directory, sizeof(directory));
    child.command = measurement->commands[group];
    child.directory = directory;
    child.dies_with_parent = true;
    child.input = replay_begin_run(&measurement->replay);
    run_with_meters(&child, &measurement->events, &outcome);
    replay_end_run(&measurement->replay);
    send_message(&outcome, sizeof(outcome));
    return outcome.ending;
}

int collector_finish(void)
{
    int status;

    /* If the report is stuck in a pipe, a signal can end us now: the collector clears up. */
    signals_restore();
    ask_collector((struct collector_request){COLLECT_REPORT}, &status, sizeof(status));
    return status;
}
