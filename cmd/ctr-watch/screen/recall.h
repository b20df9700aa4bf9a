/* Fills trails from countd's history: at the start, and when the user looks further back. */
#ifndef CTR_WATCH_SCREEN_RECALL_H
#define CTR_WATCH_SCREEN_RECALL_H

#include "ctr-watch/screen/trails.h"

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
