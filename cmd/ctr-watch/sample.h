/* Samples, and the increases between them. */
#ifndef WATCH_SAMPLE_H
#define WATCH_SAMPLE_H

#include "ctr-watch/frame.h"

struct sample {
    struct ctr_snapshot snapshot;
    int64_t time, monotonic;
};

/* A moving window, for when countd cannot give one. A zeroed one is empty. */
struct window {
    struct ctr_snapshot totals; /* all increases so far, by program */
    struct {
        struct step {
            struct ctr_snapshot totals, gauges; /* as they were */
            int64_t monotonic;
        } * items; /* oldest first */
        size_t count, capacity;
    } past;
};

/* A frame, without rows, from a sorted sample and an earlier one, which may be NULL. */
struct frame *frame_between(const struct sample *now, struct sample *before, bool with_ended);

/* Takes in a frame's increases, and replaces them with those of the last length nanoseconds. */
void window_advance(struct window *window, struct frame *frame, int64_t length);

#endif
