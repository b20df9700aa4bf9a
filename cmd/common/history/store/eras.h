/*
 * Puts right the times of samples that were taken while the date was wrong.
 *
 * An ERA is a stretch in which countd ran and the wall clock did not step. The present era is taken
 * to be right, since questions are asked in its terms. So is the latest era that began before it by
 * the wall clock, and so on backwards. Any other had a wrong date, and is shifted to lie just
 * before the era that followed it:
 *
 *   as stamped    [ May 1 ]  [ three years on ]  [ May 2 ]
 *   as given      [ May 1 ]               [ ... ][ May 2 ]
 *
 * Nothing that is stored is changed. The shifts are worked out afresh whenever an era begins, so a
 * wrong date cannot outlast itself, even though it was taken to be right for a while.
 */
#ifndef COMMON_HISTORY_STORE_ERAS_H
#define COMMON_HISTORY_STORE_ERAS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_CLOCK (INT64_MAX / 4)
#define MAX_WALL (INT64_MAX / 2)

/* All in nanoseconds. */
struct moment {
    int64_t clock;     /* by a clock that never steps, even across restarts and reboots */
    int64_t wall;      /* since the epoch; a sample's is in whole microseconds, as JSON has it */
    int64_t due;       /* the multiple of the interval for which the sample was taken, or wall */
    int64_t unsampled; /* how much of the clock's time has passed in gaps */
};

struct era {
    struct moment first, last; /* as they were stamped */
    int64_t wall_shift;
    int64_t clock_shift; /* across a reboot the clock goes by the date, so it may be wrong too */
    bool is_stored;      /* the timeline has a note of its start */
};

/* Oldest first. When the list is full, the two that are least far apart become one. */
struct eras {
    struct era items[128];
    size_t count;
};

/* The most by which either clock moved, or they moved apart, between two moments. */
int64_t break_between(struct moment last, struct moment first);

/* Ends the present era at one moment, and begins the next at another. Call eras_settle() next. */
void eras_begin(struct eras *eras, struct moment last, struct moment first, bool is_stored);

/*
 * Makes the present era last until now, or begins another and returns true. unwatched is how much
 * of the time since the last call countd was not running.
 */
bool eras_follow(struct eras *eras, struct moment now, int64_t unwatched);

/* Works out the shifts. */
void eras_settle(struct eras *eras);

struct moment eras_correct(const struct eras *eras, struct moment stamped);

/* The same for a time by the wall clock alone, which is taken to be of the era that is nearest. */
int64_t eras_correct_wall(const struct eras *eras, int64_t wall);

#endif
