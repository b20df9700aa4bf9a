/* Runs a command with a directory of its own, in which every arena records from its start. */
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/spawn/directory.h"
#include "common/spawn/signals.h"
#include "follow.h"
#include "format/trace.h"
#include "print.h"
#include "read/find.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCAN_INTERVAL (50 * MILLISECOND)

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static pid_t child;

/* For when our output has gone: the command should no more run on than one in a pipeline. */
static void end_child(void)
{
    if (child > 0)
        kill(child, SIGTERM);
}

/* Kept arenas wait for us, however briefly their programs ran. */
static _Noreturn void execute(char **command, const char *directory, int64_t longer_than)
{
    char number[NUMBER_SIZE];

    signals_restore();
    if (!setenv("CTR_DIR", directory, 1) && !setenv("CTR_KEEP", "1", 1) &&
        !setenv(CTR_TRACE_VARIABLE, format_value(number, longer_than), 1) &&
        dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
        execvp(command[0], command);
    int code = errno;

    warning("cannot run %s: %s", command[0], strerror(code));
    _exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* One that cannot be traced is removed, so as to be reported once. */
static void add_arena(void *context, const char *path, struct ctr_arena *arena,
                      const struct ctr_error *cause)
{
    struct ctr_error error;

    if (arena && !session_add(context, arena, &error))
        return;
    warning("%s: %s", basename(path), (arena ? &error : cause)->text);
    unlink(path);
}

static void scan(struct session *session, const char *directory)
{
    struct ctr_error error;

    if (ctr_find_in_directory(directory, add_arena, session, &error))
        die("%s: %s", directory, error.text);
}

static int trace_until_exit(struct session *session, const char *directory)
{
    int64_t next_scan = 0;
    int status;

    while (waitpid(child, &status, WNOHANG) != child) {
        bool is_due = monotonic_clock() >= next_scan;

        if (is_due) {
            scan(session, directory);
            next_scan = monotonic_clock() + SCAN_INTERVAL;
        }
        /* Even the shortest wait gives up the processor, so a backlog seldom looks for signals. */
        if (!session_pump(session))
            signals_wait(child, SESSION_PAUSE);
        else if (is_due)
            signals_wait(child, 1);
    }
    child = 0;
    scan(session, directory);
    session_finish(session);
    return status;
}

int follow_command(struct session *session, char **command)
{
    signals_hold();
    const char *directory = directory_make();

    session->settings.from_start = true;
    if ((child = fork()) < 0)
        die("cannot start %s: %s", command[0], strerror(errno));
    if (!child)
        execute(command, directory, session->settings.longer_than);
    atexit(end_child);
    print_begin(&session->output);
    int status = trace_until_exit(session, directory);

    if (!session->opened && !status)
        warning("%s made no arena: it does not seem to use libcounter", command[0]);
    else if (session->opened && !session->any_span && narrows_timers(session->settings.filter))
        warning("no span matched");
    flush_stdout();
    directory_remove();
    if (WIFSIGNALED(status))
        die_by_signal(WTERMSIG(status));
    return WEXITSTATUS(status);
}
