/* Moves events from taps to the output, a batch at a time. */
#include "session.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "print.h"
#include "read/sampler.h"

static enum tap_progress pump_tap(struct session *session, struct tap *tap)
{
    static struct batch batch;
    enum tap_progress progress = session->remaining ? tap_read(tap, &batch) : TAP_DONE;
    size_t count =
        (int64_t)batch.count < session->remaining ? batch.count : (size_t)session->remaining;

    print_events(&session->output, batch.events, count);
    session->remaining -= (int64_t)count;
    session->any_damage |= progress == TAP_DAMAGED;
    for (size_t i = 0; i < count && !session->any_span; i++)
        session->any_span = batch.events[i].timer;
    return progress;
}

static void drop(struct session *session, struct tap *tap)
{
    struct ctr_error ignored;

    if (session->settings.from_start && ctr_arena_remove(tap_arena(tap), &ignored))
        APPEND(&session->dropped, ctr_arena_id(tap_arena(tap)));
    tap_close(tap);
}

/* One that was dropped is removed once it has ended. */
static bool was_dropped(struct session *session, struct ctr_arena *arena)
{
    struct ctr_error ignored;

    for (size_t i = 0; i < session->dropped.count; i++) {
        if (session->dropped.items[i] != ctr_arena_id(arena))
            continue;
        if (!ctr_arena_remove(arena, &ignored))
            session->dropped.items[i] = session->dropped.items[--session->dropped.count];
        return true;
    }
    return false;
}

static bool has_arena(const struct session *session, const struct ctr_arena *arena)
{
    for (size_t i = 0; i < session->taps.count; i++)
        if (ctr_arena_id(tap_arena(session->taps.items[i])) == ctr_arena_id(arena))
            return true;
    return false;
}

int session_add(struct session *session, struct ctr_arena *arena, struct ctr_error *error)
{
    struct tap *tap;

    if (has_arena(session, arena) || was_dropped(session, arena)) {
        ctr_arena_close(arena);
        return 0;
    }
    bool live = ctr_arena_state(arena, error) == CTR_STATE_LIVE;
    int result = tap_open(arena, &session->settings, &tap, error);

    if (result)
        return result;
    session->opened++;
    if (live) {
        APPEND(&session->taps, tap);
        return 0;
    }
    /* At once, or a burst of short processes would use up our descriptors. */
    while (pump_tap(session, tap) == TAP_BUSY)
        continue;
    drop(session, tap);
    return 0;
}

bool session_pump(struct session *session)
{
    bool busy = false;
    size_t kept = 0;

    for (size_t i = 0; i < session->taps.count; i++) {
        struct tap *tap = session->taps.items[i];
        enum tap_progress progress = pump_tap(session, tap);

        busy |= progress == TAP_BUSY;
        if (progress == TAP_DONE || progress == TAP_DAMAGED)
            drop(session, tap);
        else
            session->taps.items[kept++] = tap;
    }
    session->taps.count = kept;
    flush_stdout();
    return busy;
}

void session_finish(struct session *session)
{
    for (size_t i = 0; i < session->taps.count; i++)
        tap_stop(session->taps.items[i]);
    while (session->taps.count)
        session_pump(session);
    print_end(&session->output);
}
