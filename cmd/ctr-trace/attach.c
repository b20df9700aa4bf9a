/* Traces processes that are already running, until they end or we are told to. */
#include "common/message.h"
#include "follow.h"
#include "print.h"
#include "read/find.h"
#include "read/sampler.h"

#include <errno.h>
#include <signal.h>

static volatile sig_atomic_t interrupted;

struct attachment {
    struct session *session;
    size_t live, ended;
    bool trouble;
};

static void on_signal(int number)
{
    interrupted = number;
}

/* A second signal kills, for when the output is stuck. One that is ignored stays so, for nohup. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND}, old;

    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

static void attach_arena(void *context, const char *path, struct ctr_arena *arena,
                         const struct ctr_error *cause)
{
    struct attachment *attachment = context;
    struct ctr_error error;

    if (arena && ctr_arena_state(arena, &error) != CTR_STATE_LIVE) {
        attachment->ended++;
        ctr_arena_close(arena);
    } else if (arena && !session_add(attachment->session, arena, &error)) {
        attachment->live++;
    } else {
        warning("%s: %s", path, (arena ? &error : cause)->text);
        attachment->trouble = true;
    }
}

static int attach(struct session *session, pid_t pid)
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

int follow_processes(struct session *session, const pid_t *pids, size_t count)
{
    catch_signals();
    for (size_t i = 0; i < count; i++) {
        int status = attach(session, pids[i]);

        if (status)
            return status;
    }
    print_begin(&session->output);
    while (!interrupted && session->remaining && session->taps.count)
        if (!session_pump(session) && session->remaining && session->taps.count)
            sleep_until(monotonic_clock() + SESSION_PAUSE);
    session_finish(session);
    return 0;
}
