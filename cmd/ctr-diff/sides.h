/* The two snapshots to compare. */
#ifndef CTR_DIFF_SIDES_H
#define CTR_DIFF_SIDES_H

#include "common/query/request.h"

/* JSON keeps times to this. */
#define MICROSECOND 1000

/* Why a program's totals on the two sides may not be of the same thing. */
enum doubt_cause { DOUBT_NONE, DOUBT_RESTARTED, DOUBT_ENDED, DOUBT_FEWER };

struct doubt {
    const char *program;
    enum doubt_cause cause;
};

struct sides {
    struct ctr_snapshot before, after; /* filtered, merged by program and sorted */
    struct {
        struct doubt *items; /* by program; one for each at most */
        size_t count, capacity;
    } doubts;
    bool against_now; /* so that the same processes should be on both sides */
};

/*
 * Reads the paths in before, and the request's as AFTER; or the present if it has none; or, with a
 * window, the totals at both its ends. Strict is as for input_read(). Dies in trouble.
 */
void sides_read(struct sides *sides, const struct ctr_words *before, struct request *request,
                bool strict);

/* Merges both sides, and notes the doubts. */
void sides_merge(struct sides *sides, bool against_now);

/* The doubt on one series, which one side may lack. */
enum doubt_cause doubt_series(const struct sides *sides, const struct ctr_series *before,
                              const struct ctr_series *after);

void sides_release(struct sides *sides);

#endif
