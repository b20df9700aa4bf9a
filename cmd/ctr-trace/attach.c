/* Traces processes that are already running, until they end or we are told to. */
#include "common/base/list.h"
#include "common/base/message.h"
#include "ctr-trace/print.h"
#include "ctr-trace/session.h"
#include "read/find.h"
#include "read/sampler.h"

#include <errno.h>
#include <signal.h>

static volatile sig_atomic_t interrupted;

/* How attaching to one process's arenas has gone. */
struct attachment {
    struct trace_session *session;
    size_t live, ended; /* arenas */
    bool trouble;
};

/*
 * The first signal ends the trace cleanly. Another kills us, in case the output is stuck; but not
 * within a second, since timeout(1) sends two at once.
 */
static void on_signal(int number)
{
    static int64_t first;

    if (!interrupted) {
        first = monotonic_clock();
        interrupted = 1;
    } else if (monotonic_clock() - first > SECOND) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* A signal that is ignored stays so, as nohup(1) expects. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, old;

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

/* Without this, a mistyped selector would look like a program that is never slow. */
static void check_for_timers(struct ctr_arena *arena, const struct ctr_filter *filter)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_error ignored; /* tracing it fails likewise, and is reported */
    bool any = false;

    if (ctr_arena_read(arena, filter, &snapshot, &ignored))
        return;
    ctr_each_series(series, &snapshot)
        if (series->kind == CTR_KIND_TIMER && ctr_filter_wants(filter, series))
            any = true;
    if (!any)
        warning("%s has no %stimer so far", snapshot.origins->arena,
                narrows_timers(filter) ? "such " : "");
    ctr_snapshot_release(&snapshot);
}

static void attach_arena(void *context, const char *path, struct ctr_arena *arena,
                         const struct ctr_error *cause)
{
    struct attachment *attachment = context;
    struct ctr_error error;

    /* A lasting arena never ends, and what is recorded in it is not this process's alone. */
    if (arena && ctr_arena_is_lasting(arena)) {
        ctr_arena_close(arena);
        return;
    }
    if (arena && ctr_arena_state(arena, &error) > CTR_STATE_LIVE) {
        attachment->ended++;
        ctr_arena_close(arena);
        return;
    }
    if (arena)
        check_for_timers(arena, attachment->session->filter);
    if (arena && !session_add(attachment->session, arena, &error)) {
        attachment->live++;
    } else {
        warning("%s: %s", path, (arena ? &error : cause)->text);
        attachment->trouble = true;
    }
}

static int attach(struct trace_session *session, pid_t pid)
{
    struct attachment attachment = {session};
    struct ctr_error error;
    int result = ctr_find_by_pid(pid, ctr_directory(), attach_arena, &attachment, &error);

    if (result)
        warning("pid %d: %s", pid, error.text);
    else if (!attachment.live && !attachment.trouble)
        warning("pid %d: %s", pid, attachment.ended ? "its arena has ended" : "it has no arena");
    if (attachment.live)
        return 0;
    return attachment.trouble || (result && result != -ESRCH) ? EXIT_TROUBLE : EXIT_NO_MATCH;
}

int follow_processes(struct trace_session *session, const pid_t *pids, size_t count)
{
    catch_signals();
    for (size_t i = 0; i < count; i++) {
        int status = attach(session, pids[i]);

        if (status)
            return status;
    }
    print_begin(&session->output);
    while (!interrupted && session->remaining && session->arenas.count)
        if (!session_print(session) && session->remaining && session->arenas.count)
            sleep_until(monotonic_clock() + SESSION_PAUSE);
    session_finish(session);
    return session->any_damage ? EXIT_TROUBLE : 0;
}
