/* The recent past of each row: a point for each frame. */
#ifndef WATCH_HISTORY_H
#define WATCH_HISTORY_H

#include "ctr-watch/watch.h"

#define HISTORY_POINTS 160

/* A row's identity from frame to frame, and its points: a rate, or else the value. */
struct track {
    char *program, *name; /* safe to show */
    enum ctr_kind kind;
    int64_t seen, active; /* the last frames that it was in, and that it changed in */
    float points[HISTORY_POINTS];
    struct track *next;
};

struct history {
    void *index; /* for tsearch() */
    struct track *tracks;
    int64_t frames;
    int64_t times[HISTORY_POINTS];
};

/* Fills an empty history from countd's, if one runs. */
void history_recall(struct history *history, const struct watch *watch);

/* Gives each row its track, and adds a point to each if the frame has rates. */
void history_add(struct history *history, struct frame *frame);

/* The last count points, oldest first, with NAN where there is none. */
void history_points(const struct history *history, const struct track *track, float *points,
                    int count);

/* The nanoseconds that the last count points reach back. */
int64_t history_reach(const struct history *history, int count);

bool history_is_idle(const struct history *history, const struct track *track);

/* Leaves it empty. */
void history_release(struct history *history);

#endif
