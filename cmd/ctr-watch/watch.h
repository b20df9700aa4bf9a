/* Takes a frame at each interval. */
#ifndef WATCH_WATCH_H
#define WATCH_WATCH_H

#include "common/query/gather.h"
#include "ctr-watch/sample.h"

struct watch {
    struct request request;
    int64_t interval;
    int64_t count; /* frames with rates to show; 0 for no end */

    struct frame *frame; /* the latest */
    int64_t due;         /* the monotonic time of the next */
    int64_t shown;       /* frames with rates so far */
    bool matched;        /* some frame had a row */

    struct sample sample; /* the latest, arena by arena */
    struct held_arenas held;
    struct window window;
};

/* Replaces watch->frame. The first has no rates, unless countd gave them. */
void watch_step(struct watch *watch);

bool watch_is_over(const struct watch *watch);

/* Whether the request lets countd speak of the past. */
bool watch_may_ask_countd(const struct watch *watch);

#endif
