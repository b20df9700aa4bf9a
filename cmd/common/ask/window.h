/*
 * A moving window, for when countd cannot give one: the sum of the increases of a run of answers.
 * It keeps only series that changed, and gauges, so its memory does not follow the idle ones.
 */
#ifndef COMMON_ASK_WINDOW_H
#define COMMON_ASK_WINDOW_H

#include "common/request/answer.h"

/* The window moves on by a whole slice at a time. */
struct window_slice {
    struct ctr_snapshot increase; /* what was counted in it; increase.window is its length */
    struct ctr_snapshot start;    /* the gauges as they were when it began */
};

/* Set the length, and leave the rest zeroed. */
struct moving_window {
    int64_t length;                   /* nanoseconds */
    LIST(struct window_slice) slices; /* oldest first */
};

/* Takes in the span of an answer, which must follow on from the last one's. */
void moving_window_add(struct moving_window *window, const struct answer *answer);

/*
 * Widens the span of the answer that was added last to the whole window, by program. The answer
 * then borrows from the window, and is good until the next is added.
 */
void moving_window_widen(const struct moving_window *window, struct answer *answer);

#endif
