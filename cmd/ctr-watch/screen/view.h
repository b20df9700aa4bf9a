/* What the user has chosen to see of a frame. */
#ifndef WATCH_VIEW_H
#define WATCH_VIEW_H

#include "ctr-watch/screen/history.h"
#include "ctr-watch/screen/paint.h"

struct view {
    struct watch *watch;
    struct output *output; /* holds the order */
    struct history history;

    struct text filter;
    bool typing, paused, hide_idle, hide_details, show_keys;

    struct rows rows;           /* those that pass the filter, in order */
    const struct track *chosen; /* the row that the cursor follows; NULL keeps it at the top */
    size_t cursor, first, page; /* in rows */
};

/* Chooses and orders the rows anew. */
void view_update(struct view *view);

/* Acts on a character, or on one of curses' KEY_ codes made negative. False means quit. */
bool view_take_key(struct view *view, int key);

/* The column of that name. */
const struct column *watch_column(const char *name);

/* Draws the whole screen. */
void view_draw(struct view *view);

/* Its parts. The list scrolls to keep the cursor in sight. */
void draw_list(struct view *view, struct area area);
void draw_details(const struct view *view, const struct row *row, struct area area);

#endif
