/* What the user has chosen to see of the rows. */
#ifndef CTR_WATCH_SCREEN_VIEW_H
#define CTR_WATCH_SCREEN_VIEW_H

#include "ctr-watch/screen/paint.h"
#include "ctr-watch/screen/trails.h"
#include "ctr-watch/watch.h"

struct screen_row {
    struct row row;
    const struct trail *trail;
};

struct screen_view {
    struct watch *watch;
    struct output *output; /* holds the order */
    struct trails trails;
    struct past_view past;

    struct text filter;
    bool typing, paused, hide_idle, hide_details, show_keys;

    LIST(struct screen_row) rows; /* those that pass the filter, in order */
    const struct trail *chosen;   /* the row that the cursor follows; NULL keeps it at the top */
    size_t cursor, first, page;   /* in rows */
};

/* The latest warning, or NULL. While the screen is up, messages go to its last line. */
const char *terminal_message(void);
void terminal_forget_message(void);

/* Chooses and orders the rows anew. */
void view_update(struct screen_view *view);

/* Acts on a character, or on one of curses' KEY_ codes made negative. False means quit. */
bool view_take_key(struct screen_view *view, int key);

/* The trails that charts show: the past's if the user has gone there, or else the live ones. */
struct trails *shown_trails(struct screen_view *view);

/* Draws the whole screen. */
void view_draw(struct screen_view *view);

/* Its parts. The list scrolls to keep the cursor in sight. */
void draw_list(struct screen_view *view, struct area area);
void draw_details(struct screen_view *view, const struct screen_row *row, struct area area);

#endif
