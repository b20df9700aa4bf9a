/* The "when" of a request. Times are nanoseconds since the epoch, and lengths are nanoseconds. */
#ifndef COMMON_REQUEST_PERIOD_H
#define COMMON_REQUEST_PERIOD_H

#include "common/base/clock.h"
#include "snapshot/error.h"
#include "snapshot/snapshot.h"

/* A window that reaches further back than any history does. */
#define ALL_HISTORY (36500 * DAY)

/* A member that is 0 was not given, so a zeroed period means now. */
struct period {
    /* A span of time, for an increase or a history. Either it is the last so long: */
    int64_t window;
    /* or it lies between two times, of which a missing one is the start of history, or now. */
    int64_t since, until;

    /* A moment, for totals: either a time, or the start of a window of this length. */
    int64_t at, ago;

    /* For a history: a sample for each so long, in place of every one that there is. */
    int64_t step;
};

static inline bool period_is_span(const struct period *period)
{
    return period->window || period->since || period->until;
}

/*
 * A period's times as they were typed, or NULL. One may rest on another, so they are read together.
 */
struct typed_times {
    const char *since, *until, *at;
};

/* Whether one of them is mark:GLOB. */
bool typed_times_need_marks(const struct typed_times *typed);

/*
 * Sets a period's times from what was typed, and checks that its members agree. A window that since
 * or until places becomes those two. marks may be NULL if they are not needed. The error starts
 * with the name of the member at fault.
 */
int period_resolve(struct period *period, const struct typed_times *typed, int64_t now,
                   const struct ctr_snapshot *marks, struct ctr_error *error);

/*
 * The shortest round step, such as 5s, 15m or 1d, that cuts a length of time into no more than so
 * many; or 0, for every sample, if a second would do.
 */
int64_t round_step(int64_t length, int64_t most_steps);

#endif
