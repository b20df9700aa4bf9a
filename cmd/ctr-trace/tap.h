/* One arena that is being traced. */
#ifndef CTR_TRACE_TAP_H
#define CTR_TRACE_TAP_H

#include "event.h"
#include "read/arena.h"

#define BATCH_SIZE 1024

struct tap_settings {
    const struct ctr_filter *filter;
    int64_t longer_than;
    bool from_start; /* the arena has been recording since it was made */
};

/* Its events last until it is filled again, or their tap is closed. */
struct batch {
    struct event events[BATCH_SIZE];
    size_t count;
    struct ctr_pool texts;
};

struct tap;

/* The tap owns the arena, even on failure. */
int tap_open(struct ctr_arena *arena, const struct tap_settings *settings, struct tap **tap,
             struct ctr_error *error);

struct ctr_arena *tap_arena(const struct tap *tap);

/* Switches recording off, so that reading comes to an end. */
void tap_stop(struct tap *tap);

enum tap_progress { TAP_BUSY, TAP_IDLE, TAP_DONE, TAP_DAMAGED };

/* Fills the batch with the next events. Warns of damage, which ends the tap. */
enum tap_progress tap_read(struct tap *tap, struct batch *batch);

/* Warns of what was lost. */
void tap_close(struct tap *tap);

#endif
