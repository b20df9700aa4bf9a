/*
 * Reads arenas again and again, so as to get increases without countd. An arena is held open from
 * the moment that it is noticed, so what its program counts just before it exits is not lost with
 * the file. One that comes and goes before it can be opened is a warning.
 */
#ifndef COMMON_ASK_FOLLOW_H
#define COMMON_ASK_FOLLOW_H

#include "common/request/answer.h"
#include "read/arena.h"

struct held_arena {
    char *path;
    struct ctr_arena *arena; /* NULL once it has ended and been read: the path is passed over */
};

/* A moving window is the sum of a queue of these, and moves on by a whole one at a time. */
struct window_slice {
    struct ctr_snapshot increase; /* only series that counted; increase.window is its length */
    struct ctr_snapshot start;    /* the gauges as they were when it began */
};

struct follower {
    const struct request *request;
    int64_t interval;  /* how often it will be asked */
    bool has_answered; /* ask() has given an answer with it */

    /* The last two readings, sorted. In before, arenas have the program names of after. */
    struct ctr_snapshot before, after;
    int64_t read_at; /* when after was taken, by the monotonic clock; 0 until then */
    int64_t elapsed; /* between the two; 0 until there have been two */

    int news; /* readable when follower_notice() has work to do; -1 if there is none to be had */
    LIST(struct held_arena) held;
    struct ctr_snapshot missed; /* only warnings, for the next reading */

    LIST(struct window_slice) slices; /* of the request's window, oldest first */
};

/* The request must outlive the follower. */
void follower_open(struct follower *follower, const struct request *request, int64_t interval);

/* Takes hold of the arenas that have appeared. Call it whenever follower->news is readable. */
void follower_notice(struct follower *follower);

/*
 * Takes the next reading, and fills an empty answer with it and with the increase since the last.
 * The answer is good until the next reading, or the close.
 */
int follower_read(struct follower *follower, struct answer *answer, struct ctr_error *error);

/* Widens that answer's range to the request's window, or to as much of it as has been followed. */
void follower_widen(const struct follower *follower, struct answer *answer);

void follower_close(struct follower *follower);

/* Fills an empty answer from two readings, the second of which it takes a window's time from now.
 */
int follow_window(const struct request *request, int64_t window, struct answer *answer,
                  struct ctr_error *error);

#endif
