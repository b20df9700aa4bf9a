/* Starts the command with its meters attached, and watches it to its end or to its limit. */
#include "ctr-run/run.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/spawn/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel's period is for each task, so the total of several has to be polled. */
#define POLL_INTERVAL MILLISECOND

struct run {
    const struct events *events;
    struct family family;
    struct meter meters[MAX_EVENTS];
    const struct meter *limited; /* or NULL */
    int gate;                    /* a byte out lets the command exec; an errno back, it failed */
};

static _Noreturn void become_command(char **command, const char *directory, int gate)
{
    char go;

    /* SIGKILL is the one signal that we could not pass on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(gate, &go, 1) != 1)
        _exit(EXIT_FAILED);
    signals_restore();
    if (setenv("CTR_DIR", directory, 1) == 0 && setenv("CTR_KEEP", "1", 1) == 0)
        execvp(command[0], command);
    int cause = errno;

    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(EXIT_FAILED);
}

static void fork_command(struct run *run, char **command, const char *directory)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        die("cannot start %s: %s", command[0], strerror(errno));
    run->family.command = fork();
    if (run->family.command < 0)
        die("cannot start %s: %s", command[0], strerror(errno));
    if (run->family.command == 0) {
        close(ends[0]);
        become_command(command, directory, ends[1]);
    }
    close(ends[1]);
    run->gate = ends[0];
}

static void open_meters(struct run *run)
{
    for (size_t i = 0; i < run->events->count; i++) {
        const struct event *event = &run->events->items[i];
        int result = meter_open(&run->meters[i], event, run->family.command);

        if (result < 0)
            die("cannot count %s: %s", event->name, strerror(-result));
        if (event->limit)
            run->limited = &run->meters[i];
    }
}

/* Call this once the command has ended: until then, the gate may be open. */
static void check_started(const struct run *run, const char *name)
{
    int cause;

    if (recv(run->gate, &cause, sizeof(cause), MSG_DONTWAIT) != sizeof(cause))
        return;
    trouble_status = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    die("cannot run %s: %s", name, strerror(cause));
}

/* Where the interrupt came before the measured count had reached the limit, the command goes on. */
static bool reached_limit(struct run *run)
{
    const struct event *event = run->limited->event;
    struct measurement done = meter_read(run->limited);

    if (done.share == 0) {
        family_kill(&run->family);
        die("--stop-after %s: the processor has no counter free", event->name);
    }
    if (done.value >= event->limit)
        return true;
    if (run->family.state == COMMAND_STOPPED) {
        meter_rearm(run->limited, event->limit - done.value);
        kill(run->family.command, SIGCONT);
        run->family.state = COMMAND_RUNNING;
    }
    return false;
}

/* Returns whether the limit was reached, even by a command that ended before we saw it. */
static bool supervise(struct run *run)
{
    for (;;) {
        family_reap(&run->family);
        if (run->limited && reached_limit(run))
            return true;
        if (run->family.state == COMMAND_ENDED)
            return false;
        signals_wait(run->family.command, run->limited ? POLL_INTERVAL : 0);
    }
}

static void conclude(struct run *run, struct outcome *outcome)
{
    for (size_t i = 0; i < run->events->count; i++)
        outcome->measurements[i] = meter_read(&run->meters[i]);
    if (outcome->stopped) {
        family_kill(&run->family);
        warning("stopped: %s reached %" PRId64, run->limited->event->name,
                run->limited->event->limit);
    }
    outcome->status = run->family.status;
    outcome->usage = run->family.usage;
    for (size_t i = 0; i < run->events->count; i++) {
        if (run->events->items[i].from_rusage)
            outcome->measurements[i] = (struct measurement){outcome->usage.context_switches, 1};
        meter_close(&run->meters[i]);
    }
}

void run_command(char **command, const struct events *events, const char *directory,
                 struct outcome *outcome)
{
    struct run run = {.events = events};

    family_begin(&run.family);
    fork_command(&run, command, directory);
    open_meters(&run);
    signals_pass_pending(run.family.command);
    int64_t start = monotonic_clock();

    send(run.gate, "", 1, MSG_NOSIGNAL);
    outcome->stopped = supervise(&run);
    outcome->wall_time = monotonic_clock() - start;
    conclude(&run, outcome);
    family_release(&run.family);
    check_started(&run, command[0]);
    close(run.gate);
}
