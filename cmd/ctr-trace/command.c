/* Runs a command with a directory of its own, in which every arena records from its start. */
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/spawn/child.h"
#include "ctr-trace/print.h"
#include "ctr-trace/session.h"
#include "read/find.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define SCAN_INTERVAL (50 * MILLISECOND)

static struct child child;

/* If we exit because our output has gone, the command should end too, as in a pipeline. */
static void end_child(void)
{
    if (!child.ended)
        kill(child.pid, SIGTERM);
}

/* An arena that cannot be traced is removed, so that the next scan does not report it again. */
static void add_arena(void *context, const char *path, struct ctr_arena *arena,
                      const struct ctr_error *cause)
{
    struct ctr_error error;

    /* A lasting arena does not record from its start, so its trace would always have a gap. */
    if (arena && ctr_arena_is_lasting(arena)) {
        ctr_arena_close(arena);
        return;
    }
    if (arena && !session_add(context, arena, &error))
        return;
    warning("%s: %s", basename(path), (arena ? &error : cause)->text);
    unlink(path);
}

static void scan(struct trace_session *session)
{
    struct ctr_error error;

    if (ctr_find_in_directory(child.directory, add_arena, session, &error))
        die("%s: %s", child.directory, error.text);
}

static void trace_until_exit(struct trace_session *session)
{
    int64_t next_scan = 0;

    while (!child_has_ended(&child)) {
        bool is_due = monotonic_clock() >= next_scan;

        if (is_due) {
            scan(session);
            next_scan = monotonic_clock() + SCAN_INTERVAL;
        }
        /* Even the shortest wait gives up the processor, so with a backlog we seldom make one. */
        if (!session_print(session))
            signals_wait(child.pid, SESSION_PAUSE);
        else if (is_due)
            signals_wait(child.pid, 1);
    }
    scan(session);
    session_finish(session);
}

int follow_command(struct trace_session *session, char **command)
{
    char number[NUMBER_SIZE];

    session->options.from_start = true;
    must_succeed(setenv(CTR_TRACE_VARIABLE, format_value(number, session->options.longer_than), 1));
    signals_hold();
    child =
        (struct child){.command = command, .directory = directory_make(), .output = STDERR_FILENO};
    child_fork(&child);
    child_start(&child);
    atexit(end_child);
    print_begin(&session->output);
    trace_until_exit(session);
    child_finish(&child);
    if (!session->opened && child.status == 0)
        warning("%s made no arena: it does not seem to use libcounter", command[0]);
    else if (session->opened && !session->any_span && narrows_timers(session->filter))
        warning("no span matched");
    flush_stdout();
    directory_remove();
    return pass_on_status(child.status);
}
