/* Gets a new answer at each interval, and gives its rows and their columns. */
#ifndef CTR_WATCH_WATCH_H
#define CTR_WATCH_WATCH_H

#include "common/ask/follow.h"
#include "common/ask/row.h"
#include "common/print/output.h"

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

/* A row of theirs is a struct row, or a struct that starts with one. */
extern const struct column watch_columns[];

/* The column of that name, which must exist. */
const struct column *watch_column(const char *name);

/* The row's cell in the column of that name. */
struct cell watch_cell(const struct row *row, const char *name);

#endif
