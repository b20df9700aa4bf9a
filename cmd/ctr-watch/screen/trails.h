/*
 * The past of each row on the screen: a trail, with a point for each interval. countd's history
 * fills trails at the start, and when the user looks further back.
 */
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

/* Adds a point to each row's trail, and a blank to the rest. The answer must have a span. */
void trails_add_point(struct trails *trails, int64_t time, const struct rows *rows);

/* The row's trail, which is made if it is new. */
struct trail *trail_of(struct trails *trails, const struct row *row);

/* The last count points, oldest first, with NAN where there is none. */
void trail_points(const struct trails *trails, const struct trail *trail, float *points, int count);

/* The time of the point so many before the newest, or of the oldest if there are fewer. */
int64_t trails_time(const struct trails *trails, int back);

bool trail_is_idle(const struct trails *trails, const struct trail *trail);

/* Leaves them empty. */
void trails_release(struct trails *trails);

/* A stretch of history that is shown in place of the live trails. A zeroed one is not in use. */
struct past_view {
    int64_t step; /* the time that each point covers */
    int64_t end;  /* of the newest point, by the wall clock; 0 follows the present */
    struct trails trails;

    /* What the trails hold, so as to know when to ask again. */
    struct request fetched; /* only its selectors and its period are used */
    int64_t fetched_at;
};

/* Gives empty trails the points that came before the watch began, if countd has them. */
void recall_recent(struct trails *trails, struct watch *watch);

/* These say what to show. Going all the way in and forward returns to the live trails. */
void past_zoom(struct past_view *past, const struct watch *watch, bool out);
void past_move(struct past_view *past, const struct watch *watch, bool back);
void past_leave(struct past_view *past);

/* Brings past->trails up to date for the rows in sight. A failure is a warning. */
void past_fetch(struct past_view *past, struct watch *watch, const struct rows *in_sight);

#endif
