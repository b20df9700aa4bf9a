/* When each sample was taken, by a clock that never steps, even across restarts and reboots. */
#ifndef COUNTD_STORE_TIMELINE_H
#define COUNTD_STORE_TIMELINE_H

#include "store/ring.h"

#define MAX_CLOCK (INT64_MAX / 2)

struct moment {
    int64_t clock; /* nanoseconds, on the timeline's clock */
    int64_t wall;  /* nanoseconds since the epoch */
    bool gap;      /* samples are missing before this one */
};

struct timeline {
    struct stream stream;
    struct moment last;
    uint64_t boot;  /* tells the boot that offset holds for */
    int64_t offset; /* of the timeline's clock from CLOCK_MONOTONIC */
};

/* 0 before the first sample. */
static inline int64_t timeline_newest(const struct timeline *timeline)
{
    return timeline->stream.last;
}

static inline int64_t timeline_oldest(const struct timeline *timeline)
{
    return stream_horizon(&timeline->stream) + 1;
}

/* Sets the clock going from the last sample. Across a reboot, only the wall clock can say how. */
void timeline_resume(struct timeline *timeline);

struct moment timeline_now(const struct timeline *timeline);

void timeline_append(struct timeline *timeline, struct ring *ring, struct moment moment);

/* False for a block of times that is out of step with the samples' numbers. */
bool timeline_accepts(const struct timeline *timeline, const struct block *block);

/* The sample must be from the oldest to the newest. */
struct moment timeline_moment(const struct timeline *timeline, int64_t sample);

/*
 * The sample at which a window that ends now starts: the last that is at least that old, or else
 * the oldest. If a gap makes that half as long again, and the next covers half, it is the next.
 */
int64_t timeline_window_start(const struct timeline *timeline, int64_t now, int64_t window);

#endif
