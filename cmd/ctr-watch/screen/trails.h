/* The recent past of each row on the screen: a trail, with a point for each interval. */
#ifndef CTR_WATCH_SCREEN_TRAILS_H
#define CTR_WATCH_SCREEN_TRAILS_H

#include "ctr-watch/watch.h"

#define TRAIL_POINTS 160

/* What identifies a row from one answer to the next, and its points: a rate, or else the value. */
struct trail {
    char *program, *name; /* safe to show */
    enum ctr_kind kind;
    int64_t seen, active; /* the numbers of the last points that it had, and that it changed at */
    float points[TRAIL_POINTS];
    struct trail *next;
};

/* A zeroed one is empty. */
struct trails {
    struct trail *list;
    void *index;    /* the same trails, for tsearch() */
    int64_t newest; /* the number of the newest point, from 1 */
    int64_t times[TRAIL_POINTS];
};

/* Fills empty trails from countd's history, if one runs. */
void trails_recall(struct trails *trails, struct watch *watch);

/* Adds a point to each row's trail, if the rows' answer has a span. */
void trails_extend(struct trails *trails, const struct answer *answer, const struct rows *rows);

/* The row's trail, which is made if it is new. */
struct trail *trail_of(struct trails *trails, const struct row *row);

/* The last count points, oldest first, with NAN where there is none. */
void trail_points(const struct trails *trails, const struct trail *trail, float *points, int count);

/* The nanoseconds that the last count points reach back. */
int64_t trails_reach(const struct trails *trails, int count);

bool trail_is_idle(const struct trails *trails, const struct trail *trail);

/* Leaves them empty. */
void trails_release(struct trails *trails);

#endif
