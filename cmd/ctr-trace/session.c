/* Moves events from arenas to the output, a batch at a time. */
#include "ctr-trace/session.h"

#include "common/base/message.h"
#include "ctr-trace/print.h"
#include "read/sampler.h"

static enum trace_progress print_batch(struct trace_session *session, struct traced_arena *traced)
{
    static struct event_batch batch;

    if (!session->remaining)
        return TRACE_DONE;
    enum trace_progress progress = traced_read(traced, &batch);

    if ((int64_t)batch.count > session->remaining)
        batch.count = (size_t)session->remaining;
    print_events(&session->output, batch.events, batch.count);
    session->remaining -= (int64_t)batch.count;
    if (progress == TRACE_DAMAGED)
        session->any_damage = true;
    for (size_t i = 0; i < batch.count && !session->any_span; i++)
        session->any_span = batch.events[i].timer != NULL;
    return progress;
}

/* A command's arena is removed, or if it is still live remembered, lest a scan find it again. */
static void drop(struct trace_session *session, struct traced_arena *traced)
{
    struct ctr_error ignored;

    if (session->options.from_start && ctr_arena_remove(traced_arena(traced), &ignored))
        APPEND(&session->dropped, ctr_arena_id(traced_arena(traced)));
    traced_close(traced);
}

/* Whether we are done with an arena. If so, and it has ended by now, it is removed. */
static bool was_dropped(struct trace_session *session, struct ctr_arena *arena)
{
    struct ctr_error ignored;

    each_pointer(id, session->dropped) {
        if (*id != ctr_arena_id(arena))
            continue;
        if (!ctr_arena_remove(arena, &ignored))
            *id = session->dropped.items[--session->dropped.count];
        return true;
    }
    return false;
}

static bool has_arena(const struct trace_session *session, const struct ctr_arena *arena)
{
    each_item(traced, session->arenas)
        if (ctr_arena_id(traced_arena(traced)) == ctr_arena_id(arena))
            return true;
    return false;
}

int session_add(struct trace_session *session, struct ctr_arena *arena, struct ctr_error *error)
{
    if (has_arena(session, arena) || was_dropped(session, arena)) {
        ctr_arena_close(arena);
        return 0;
    }
    bool live = ctr_arena_state(arena, error) == CTR_STATE_LIVE;
    struct traced_arena *traced = traced_open(arena, &session->options, session->filter, error);

    if (!traced)
        return -1;
    session->opened++;
    if (live) {
        APPEND(&session->arenas, traced);
        return 0;
    }
    /* An ended arena is read at once, lest many short processes use up our descriptors. */
    while (print_batch(session, traced) == TRACE_BUSY)
        continue;
    drop(session, traced);
    return 0;
}

bool session_print(struct trace_session *session)
{
    bool busy = false;
    size_t kept = 0;

    each_item(traced, session->arenas) {
        enum trace_progress progress = print_batch(session, traced);

        if (progress == TRACE_BUSY)
            busy = true;
        if (progress == TRACE_DONE || progress == TRACE_DAMAGED)
            drop(session, traced);
        else
            session->arenas.items[kept++] = traced;
    }
    session->arenas.count = kept;
    flush_stdout();
    return busy;
}

void session_finish(struct trace_session *session)
{
    each_item(traced, session->arenas)
        traced_stop(traced);
    while (session->arenas.count)
        session_print(session);
    print_end(&session->output);
}
