/*
 * The collector process, and both ends of the conversation with it. For each pass:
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
#include "common/spawn/child.h"
#include "common/spawn/measure/allocations.h"
#include "common/spawn/measure/instructions.h"
#include "common/spawn/measure/totals.h"
#include "read/arena.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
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

/* Of the child that reviews the runs. */
#define EXIT_WANTS_MORE 3

struct collector_request {
    enum { COLLECT_RUN, COLLECT_WARM_UP, COLLECT_REVIEW, COLLECT_REPORT } type;
    int group;
    bool under_valgrind;
    bool adds_to_run; /* the pass is a run's second */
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

static struct ctr_ending worse_ending(struct ctr_ending first, struct ctr_ending second)
{
    return second.type > first.type ? second : first;
}

static bool has_native_pass(const struct measurement *measurement)
{
    return !measurement->instructions || measurement->allocations || measurement->events.count;
}

/*
 * The pause grows with a sweep's cost, so that many live arenas do not take a whole CPU. profiles
 * is NULL for a native pass.
 */
static void sweep_until_message(struct run_totals *totals, struct profiles *profiles,
                                const char *directory)
{
    struct pollfd watched[] = {{channel, POLLIN},
                               {profiles ? profiles->notifications : -1, POLLIN}};
    int64_t cost = 0;

    while (!watched[0].revents) {
        int pause = (int)((SWEEP_INTERVAL + 2 * cost) / MILLISECOND);
        bool timed_out = poll(watched, LENGTH(watched), pause) == 0;
        int64_t start = monotonic_clock();

        if (profiles)
            profiles_gather(profiles);
        if (timed_out) {
            totals_sweep(totals, directory);
            cost = monotonic_clock() - start;
        }
    }
}

/* Lets a pass start, and fills an empty snapshot with its arenas' totals once it has ended. */
static void collect_arenas(const struct ctr_filter *filter, struct profiles *profiles,
                           const char *directory, struct ctr_snapshot *snapshot,
                           struct run_outcome *outcome)
{
    struct run_totals totals = {.filter = filter};

    send_message(directory, strlen(directory) + 1);
    sweep_until_message(&totals, profiles, directory);
    receive_from_parent(outcome, sizeof(*outcome));
    totals_end(&totals, directory);
    *snapshot = totals.snapshot;
    if (totals.outliving && outcome->ending.type != CTR_ENDING_STOPPED)
        must_succeed(ctr_snapshot_add_loss(
            snapshot, &(struct ctr_loss){CTR_LOSS_OUTLIVED, .count = (int64_t)totals.outliving}));
}

static void collect_native_pass(const struct measurement *measurement, int group,
                                const char *directory, struct ctr_snapshot *run,
                                struct run_outcome *outcome)
{
    /* allocations_review() reads a series of its own, which a filter might drop. */
    const struct ctr_filter *filter = measurement->allocations ? NULL : measurement->filter;

    collect_arenas(filter, NULL, directory, run, outcome);
    if (measurement->allocations)
        allocations_review(run, measurement->commands[group][0]);
}

/* Under valgrind a program's own timers run many times slower. */
static void drop_timers(struct ctr_snapshot *run)
{
    ctr_each_series(series, run)
        if (series->kind == CTR_KIND_TIMER)
            series->origin = NULL;
    ctr_snapshot_drop(run);
}

/* After a native pass, the run has its arenas' totals and its outcome already. */
static void collect_valgrind_pass(const struct measurement *measurement, bool adds_to_run,
                                  const char *directory, struct ctr_snapshot *run,
                                  struct run_outcome *outcome)
{
    char *working_directory = getcwd(NULL, 0);
    struct profiles profiles;
    struct ctr_snapshot arenas;
    struct run_outcome own;

    profiles_begin(&profiles, directory, working_directory ? working_directory : "/");
    collect_arenas(measurement->filter, &profiles, directory, &arenas, &own);
    if (adds_to_run) {
        ctr_snapshot_release(&arenas);
        outcome->ending = worse_ending(outcome->ending, own.ending);
    } else {
        drop_timers(&arenas);
        *run = arenas;
        *outcome = own;
    }
    profiles_end(&profiles, run, own.ending.type != CTR_ENDING_SUCCEEDED);
    free(working_directory);
}

/* Adds a pass to its group's runs. */
static void collect_pass(const struct measurement *measurement, struct collector_request request,
                         struct finished_runs *runs)
{
    const char *working_directory = measurement->working_directories[request.group];
    const char *directory = directory_make();
    int own_directory = open(".", O_PATH | O_CLOEXEC);

    /* The command, and the paths in its profiles, are relative to that. $CTR_DIR is to our own. */
    if (working_directory && chdir(working_directory) < 0)
        die("cannot enter %s: %s", working_directory, strerror(errno));
    if (!request.adds_to_run) {
        APPEND(&runs->totals, (struct ctr_snapshot){0});
        APPEND(&runs->outcomes, (struct run_outcome){0});
    }
    assert(runs->totals.count > 0 && runs->totals.count == runs->outcomes.count);
    struct ctr_snapshot *run = &runs->totals.items[runs->totals.count - 1];
    struct run_outcome *outcome = &runs->outcomes.items[runs->totals.count - 1];

    if (request.under_valgrind)
        collect_valgrind_pass(measurement, request.adds_to_run, directory, run, outcome);
    else
        collect_native_pass(measurement, request.group, directory, run, outcome);
    if (working_directory && fchdir(own_directory) < 0)
        die("cannot return from %s: %s", working_directory, strerror(errno));
    close(own_directory);
    directory_remove();
}

/* The program of the run.* and perf.* series. All groups have the same, so that they compare. */
static const char *program_name(const struct measurement *measurement)
{
    const char *chosen = getenv("CTR_PROGRAM");
    char **command = measurement->commands[1] ? measurement->commands[1] : measurement->commands[0];

    return chosen && *chosen ? chosen : basename(command[0]);
}

static void release_runs(struct finished_runs *runs)
{
    each_pointer(run, runs->totals)
        ctr_snapshot_release(run);
    free(runs->totals.items);
    free(runs->outcomes.items);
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
    release_runs(runs);
}

static void join_groups(const struct measurement *measurement, struct finished_runs *groups,
                        struct ctr_snapshot totals[MAX_GROUPS])
{
    for (int i = 0; i < MAX_GROUPS && measurement->commands[i]; i++)
        join_group(measurement, &groups[i], &totals[i]);
}

/* Joining uses the runs up, so a child does it. Whatever that would say, the report will. */
static void review_runs(const struct measurement *measurement, struct finished_runs *groups)
{
    struct ctr_snapshot totals[MAX_GROUPS] = {0};
    pid_t child = fork();
    int status;

    if (child == 0) {
        close(STDERR_FILENO);
        join_groups(measurement, groups, totals);
        _exit(measurement->is_enough(totals) ? EXIT_SUCCESS : EXIT_WANTS_MORE);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        die("cannot review the runs: %s", strerror(errno));
    bool enough = !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_WANTS_MORE;

    send_message(&enough, sizeof(enough));
}

static void collect_until_report(const struct measurement *measurement,
                                 struct finished_runs *groups)
{
    struct finished_runs warm_ups = {0};

    for (;;) {
        struct collector_request request;

        receive_from_parent(&request, sizeof(request));
        if (request.type == COLLECT_REPORT)
            break;
        if (request.type == COLLECT_REVIEW)
            review_runs(measurement, groups);
        else if (request.type == COLLECT_WARM_UP)
            collect_pass(measurement, request, &warm_ups);
        else
            collect_pass(measurement, request, &groups[request.group]);
    }
    release_runs(&warm_ups);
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
    join_groups(measurement, groups, totals);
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
    if (measurement->instructions)
        require_valgrind();
    signals_hold();
    collector = fork_with_channel(&channel);
    if (collector < 0)
        die("cannot start: %s", strerror(errno));
    if (collector == 0)
        become_collector(measurement);
    atexit(collector_dismiss);
    if (measurement->repeats > 1 || measurement->commands[1] ||
        (measurement->instructions && has_native_pass(measurement)))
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

static struct ctr_ending make_pass(struct measurement *measurement,
                                   struct collector_request request)
{
    static const struct kernel_events no_events;
    struct child child = measurement->child;
    struct run_outcome outcome = {0};
    struct ctr_pool pool = {0};
    char directory[PATH_MAX];

    ask_collector(request, directory, sizeof(directory));
    child.command = measurement->commands[request.group];
    child.working_directory = measurement->working_directories[request.group];
    child.directory = directory;
    child.dies_with_parent = true;
    child.input = replay_begin_run(&measurement->replay);
    if (request.adds_to_run)
        child.output = DISCARD_OUTPUT;
    if (request.under_valgrind) {
        child.preload = NULL;
        run_under_valgrind(&child, measurement->layouts_used[request.group], &pool);
        measurement->layouts_used[request.group]++;
    }
    run_with_meters(&child, request.under_valgrind ? &no_events : &measurement->events, &outcome);
    outcome.is_timed = !request.under_valgrind;
    replay_end_run(&measurement->replay);
    send_message(&outcome, sizeof(outcome));
    ctr_pool_release(&pool);
    return outcome.ending;
}

struct ctr_ending collector_run(struct measurement *measurement, int group, bool warm_up)
{
    struct collector_request request = {warm_up ? COLLECT_WARM_UP : COLLECT_RUN, group};
    struct ctr_ending ending = {CTR_ENDING_SUCCEEDED};

    assert(group >= 0 && group < MAX_GROUPS && measurement->commands[group]);
    if (has_native_pass(measurement)) {
        ending = make_pass(measurement, request);
        request.adds_to_run = true;
        /* A command that failed is still profiled, but not one that somebody meant to end. */
        if (ending.type == CTR_ENDING_STOPPED || signals_interrupted())
            return ending;
    }
    if (measurement->instructions) {
        request.under_valgrind = true;
        ending = worse_ending(ending, make_pass(measurement, request));
    }
    return ending;
}

bool collector_has_enough(void)
{
    bool enough;

    ask_collector((struct collector_request){COLLECT_REVIEW}, &enough, sizeof(enough));
    return enough;
}

int collector_finish(void)
{
    int status;

    /* If the report is stuck in a pipe, a signal can end us now: the collector clears up. */
    signals_restore();
    ask_collector((struct collector_request){COLLECT_REPORT}, &status, sizeof(status));
    return status;
}
