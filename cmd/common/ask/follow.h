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

struct follower {
    const struct request *request;

    /* The last two readings, sorted. In before, arenas have the program names of after. */
    struct ctr_snapshot before, after;
    int64_t read_at; /* when after was taken, by the monotonic clock; 0 until then */
    int64_t elapsed; /* between the two; 0 until there have been two */

    int news; /* readable when follower_notice() has work to do; -1 if there is none to be had */
    LIST(struct held_arena) held;
    struct ctr_snapshot missed; /* only warnings, for the next reading */
};

/* The request must outlive the follower. */
void follower_open(struct follower *follower, const struct request *request);

/* Takes hold of the arenas that have appeared. Call it whenever follower->news is readable. */
void follower_notice(struct follower *follower);

/* Waits until a time of the monotonic clock, and notices arenas meanwhile. */
void follower_wait(struct follower *follower, int64_t until);

/* Takes the next reading. */
int follower_read(struct follower *follower, struct ctr_error *error);

/* Fills an empty answer from the last two readings. It is good until the next one, or the close. */
void follower_answer(struct follower *follower, struct answer *answer);

void follower_close(struct follower *follower);

#endif
