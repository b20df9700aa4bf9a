/* The collector process, and the talk with it: a directory one way, an outcome the other. */
#include "ctr-run/collector.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/spawn/directory.h"
#include "common/spawn/signals.h"
#include "ctr-run/totals.h"
#include "read/arena.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SWEEP_INTERVAL (100 * MILLISECOND)

static int channel;
static pid_t collector;

/* The pause grows with a sweep's cost, so that many live arenas do not take a whole CPU. */
static void sweep_until_outcome(struct totals *totals, const char *directory)
{
    struct pollfd watch = {channel, POLLIN};
    int64_t cost = 0;

    while (poll(&watch, 1, (int)((SWEEP_INTERVAL + 2 * cost) / MILLISECOND)) <= 0) {
        int64_t start = monotonic_clock();

        totals_sweep(totals, directory);
        cost = monotonic_clock() - start;
    }
}

/* False if ctr-run has gone without an outcome. */
static bool collect_run(struct report *report, struct outcome *outcome)
{
    struct totals totals = {.filter = report->filter};
    const char *directory = directory_make();

    send(channel, directory, strlen(directory) + 1, MSG_NOSIGNAL);
    sweep_until_outcome(&totals, directory);
    if (recv(channel, outcome, sizeof(*outcome), 0) != sizeof(*outcome)) {
        ctr_snapshot_release(&totals.snapshot);
        return false;
    }
    totals_end(&totals, directory);
    directory_remove();
    if (totals.outliving && !outcome->stopped)
        warning("%zu of the arenas outlived the command; what they count from now on is left out",
                totals.outliving);
    APPEND(&report->runs, totals.snapshot);
    APPEND(&report->outcomes, *outcome);
    return true;
}

static _Noreturn void become_collector(struct report *report)
{
    struct outcome outcome;

    /* Out of reach of what is sent to the command's process group. Signals stay held. */
    setsid();
    setvbuf(stderr, NULL, _IOLBF, 0);
    ctr_arena_guard();
    do
        if (!collect_run(report, &outcome))
            exit(EXIT_FAILED);
    while (!outcome.last);
    report_write(report);
    send(channel, "", 1, MSG_NOSIGNAL);
    exit(EXIT_SUCCESS);
}

/* Whoever reads ctr-run's exit status finds the directory gone. */
static void dismiss_collector(void)
{
    shutdown(channel, SHUT_RDWR); /* a command that has yet to exec shares it */
    waitpid(collector, NULL, 0);
}

void collector_start(struct report *report)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        die("cannot start: %s", strerror(errno));
    collector = fork();
    if (collector < 0)
        die("cannot start: %s", strerror(errno));
    channel = ends[collector == 0];
    close(ends[collector != 0]);
    if (collector == 0)
        become_collector(report);
    atexit(dismiss_collector);
}

/* A collector that exited has said why. */
static void receive(char *reply, size_t size)
{
    int status;

    if (recv(channel, reply, size, 0) > 0)
        return;
    if (waitpid(collector, &status, 0) != collector || !WIFEXITED(status))
        die("the process that collects the totals was killed");
    exit(EXIT_FAILED);
}

const char *collector_directory(void)
{
    static char directory[PATH_MAX];

    receive(directory, sizeof(directory));
    return directory;
}

void collector_submit(const struct outcome *outcome)
{
    char done;

    send(channel, outcome, sizeof(*outcome), MSG_NOSIGNAL);
    if (!outcome->last)
        return;
    /* If the report is stuck in a pipe, a signal can end us now: the collector clears up. */
    signals_restore();
    receive(&done, 1);
}
