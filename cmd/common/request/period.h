/* The "when" of a request. Times are nanoseconds since the epoch, and lengths are nanoseconds. */
#ifndef COMMON_REQUEST_PERIOD_H
#define COMMON_REQUEST_PERIOD_H

#include "common/base/clock.h"
#include "snapshot/error.h"
#include "snapshot/snapshot.h"

/* Times as they were typed, or NULL. One may rest on another, so they are read together. */
struct typed_times {
    const char *since, *until, *at;
};

/* A member that is 0 was not given, so a zeroed period means now. */
struct period {
    /* A range, for an increase or a history. Either it is the last so long: */
    int64_t window;
    /* or it lies between two times, of which a missing one is the start of history, or now. */
    int64_t since, until;

    /* A moment, for totals: either a time, or the start of a window of this length. */
    int64_t at, ago;

    /* Until period_resolve(), which only the source can call if a mark or its own now is needed. */
    struct typed_times typed;
    int64_t lead; /* the range starts so much before the time that was typed for it */

    /* A history has every sample, unless it is given the length of a step, or their number. */
    int64_t step, steps;
    /*
     * With this that number is the most, their length is a round one, and they end on the clock's
     * multiples of it, as given steps do. Otherwise they cut the range evenly, and may start with
     * steps before it, as far back as history goes.
     */
    bool round_steps;
    struct {
        int64_t steps;
        int64_t step; /* their length, if not that of the range's */
        int64_t
            doubling; /* going back, it doubles after twice so many, and after each so many more */
    } before;
};

/* Whether it is a range, whether that has a start or an end, and whether it is a past moment. */
bool period_is_span(const struct period *period);
bool period_has_times(const struct period *period);
bool period_is_moment(const struct period *period);

/* Whether a typed time is mark:GLOB, and whether the source must know the asker's time zone. */
bool period_needs_marks(const struct period *period);
bool period_needs_zone(const struct period *period);

/*
 * Replaces what was typed with times, and checks that the members agree. A window that since or
 * until places becomes those two. marks may be NULL if they are not needed. The error starts with
 * the option at fault.
 */
int period_resolve(struct period *period, int64_t now, const struct ctr_snapshot *marks,
                   struct ctr_error *error);

/* The same range, or if it is none the same moment, so long before. It must be resolved. */
struct period period_earlier(const struct period *period, int64_t now, int64_t distance,
                             bool is_range);

/*
 * The shortest round step, such as 5s, 15m or 1d, that cuts a length of time into no more than so
 * many; or 0, for every sample, if a second would do.
 */
int64_t round_step(int64_t length, int64_t most_steps);

#endif
