/* The arenas that are being traced, and where their events go. */
#ifndef CTR_TRACE_SESSION_H
#define CTR_TRACE_SESSION_H

#include "common/base/clock.h"
#include "common/print/table.h"
#include "tap.h"

/* How long to wait when there is nothing to read: a small part of what the ring holds. */
#define SESSION_PAUSE (10 * MILLISECOND)

struct session {
    struct tap_settings settings; /* with from_start, the arenas are ours to remove */
    struct output output;
    int64_t remaining; /* events to print */
    size_t opened;     /* arenas */
    bool any_span, any_damage;
    struct {
        struct tap **items;
        size_t count, capacity;
    } taps;
    struct {
        uint64_t *items;
        size_t count, capacity;
    } dropped; /* the ids of arenas that we are done with, though they live on */
};

/* Takes over an arena, unless it has had that one already. */
int session_add(struct session *session, struct ctr_arena *arena, struct ctr_error *error);

/* Prints a batch from each arena, and drops those that are done. Returns whether there is more. */
bool session_pump(struct session *session);

/* Switches recording off everywhere, and prints the rest. */
void session_finish(struct session *session);

#endif
