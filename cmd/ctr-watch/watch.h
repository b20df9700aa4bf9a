/* Gets a new answer, and its rows, at each interval. */
#ifndef CTR_WATCH_WATCH_H
#define CTR_WATCH_WATCH_H

#include "common/ask/follow.h"
#include "common/ask/row.h"

struct watch {
    /* What was asked for. */
    struct request request;
    int64_t interval;
    int64_t count; /* how many intervals to show; 0 for no end */

    /* The latest answer. The first has no span, and so no rates, unless countd gave it. */
    struct answer answer;
    struct rows rows;

    int64_t due;          /* the monotonic time of the next */
    int64_t shown;        /* how many so far had a span */
    bool matched;         /* some answer had a row */
    int unmatched_status; /* to exit with if none ever does */

    struct follower follower;
};

/* Takes the first answer, once the request is complete. */
void watch_start(struct watch *watch);

/* Replaces the answer and the rows. */
void watch_step(struct watch *watch);

bool watch_is_over(const struct watch *watch);

#endif
