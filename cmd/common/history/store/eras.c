/* Finds where the wall clock stepped, and decides on which side of each step it was right. */
#include "common/history/store/eras.h"

#include "common/base/clock.h"
#include "common/base/list.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_STEP MINUTE
#define LEAST_ABSENCE (10 * MINUTE)

/* Sleep looks like a step forward, since the monotonic clock stops. But not for this long. */
#define LONGEST_SLEEP (300 * DAY)

static int64_t within(int64_t value, int64_t min, int64_t max)
{
    if (value < min)
        return min;
    return value > max ? max : value;
}

/* By how much the wall clock gained on the other. */
static int64_t step_between(struct moment last, struct moment first)
{
    return (first.wall - last.wall) - (first.clock - last.clock);
}

int64_t break_between(struct moment last, struct moment first)
{
    int64_t step = llabs(step_between(last, first)), absence = llabs(first.clock - last.clock);

    return step > absence ? step : absence;
}

static int64_t break_before(const struct era *era)
{
    return break_between(era[-1].last, era->first);
}

static void join_closest(struct eras *eras)
{
    struct era *closest = eras->items + 1, *end = eras->items + eras->count;

    for (struct era *era = closest; era < end; era++)
        if (break_before(era) < break_before(closest))
            closest = era;
    closest[-1].last = closest->last;
    memmove(closest, closest + 1, (end - closest - 1) * sizeof(*closest));
    eras->count--;
}

void eras_begin(struct eras *eras, struct moment last, struct moment first, bool is_stored)
{
    if (eras->count) {
        struct era *present = &eras->items[eras->count - 1];

        present->last = last;
        /* All the samples of the oldest era may have left history. */
        if (present->first.clock > last.clock)
            present->first = last;
    }
    if (eras->count == LENGTH(eras->items))
        join_closest(eras);
    eras->items[eras->count++] = (struct era){first, first, .is_stored = is_stored};
}

bool eras_follow(struct eras *eras, struct moment now, int64_t unwatched)
{
    if (!eras->count)
        eras_begin(eras, now, now, true);
    struct era *present = &eras->items[eras->count - 1];

    if (llabs(step_between(present->last, now)) < LEAST_STEP && unwatched < LEAST_ABSENCE) {
        present->last = now;
        return false;
    }
    eras_begin(eras, present->last, now, false);
    return true;
}

/* As on a machine with no clock of its own, until it has asked the network. */
static bool began_far_behind(const struct era *era)
{
    return era->last.clock - era->first.clock < DAY &&
           step_between(era->last, era[1].first) > LONGEST_SLEEP;
}

/* Of the eras before one that is right, the last that is right too. NULL if there is none. */
static struct era *find_right_before(struct eras *eras, const struct era *right)
{
    struct era *found = NULL;

    for (struct era *era = eras->items; era < right; era++) {
        if (era->first.wall >= right->first.wall || (era + 1 == right && began_far_behind(era)))
            continue;
        if (!found || era->last.wall >= found->last.wall)
            found = era;
    }
    return found;
}

/* The shifts are kept within bounds, so that no stored time can make a sum overflow. */
static void shift_clock(struct era *era, int64_t distance)
{
    const struct era *next = era + 1;
    int64_t change = next->first.clock - era->last.clock - within(distance, MILLISECOND, MAX_CLOCK);

    if (llabs(change) < LEAST_STEP)
        change = 0;
    era->clock_shift = within(next->clock_shift + change, -MAX_CLOCK, MAX_CLOCK);
}

static int64_t start_of(const struct era *era)
{
    return within(era->first.wall + era->wall_shift, 0, MAX_WALL);
}

/* The clock says how long before the next it ended, unless that would be before the right one. */
static void shift_wrong_era(struct era *era, const struct era *right_before)
{
    int64_t end = start_of(era + 1), distance = era[1].first.clock - era->last.clock;

    if (distance < 0 || (right_before && distance > end - right_before->last.wall))
        distance = MILLISECOND;
    shift_clock(era, distance);
    era->wall_shift = within(end - distance - era->last.wall, 1 - MAX_WALL, MAX_WALL - 1);
    era->wall_shift -= era->wall_shift % MICROSECOND;
}

void eras_settle(struct eras *eras)
{
    struct era *right = NULL;

    for (size_t i = eras->count; i-- > 0;) {
        struct era *era = &eras->items[i];
        bool is_present = i + 1 == eras->count;

        if (!is_present && era != right) {
            shift_wrong_era(era, right);
            continue;
        }
        era->wall_shift = 0;
        if (is_present)
            era->clock_shift = 0;
        else if (era[1].wall_shift)
            shift_clock(era, start_of(era + 1) - era->last.wall);
        else
            era->clock_shift = era[1].clock_shift;
        right = find_right_before(eras, era);
    }
}

struct moment eras_correct(const struct eras *eras, struct moment stamped)
{
    if (!eras->count)
        return stamped;
    const struct era *era = &eras->items[eras->count - 1];

    while (era > eras->items && era->first.clock > stamped.clock)
        era--;
    if (era->wall_shift) {
        stamped.wall = within(stamped.wall + era->wall_shift, MICROSECOND, MAX_WALL);
        stamped.due = within(stamped.due + era->wall_shift, MICROSECOND, MAX_WALL);
    }
    stamped.clock += era->clock_shift;
    stamped.unsampled += era->clock_shift;
    return stamped;
}

static int64_t distance_from(const struct era *era, int64_t wall)
{
    if (wall < era->first.wall)
        return era->first.wall - wall;
    return wall > era->last.wall ? wall - era->last.wall : 0;
}

/* Programs run before countd starts and after it stops, so a time may lie outside its era. */
int64_t eras_correct_wall(const struct eras *eras, int64_t wall)
{
    const struct era *nearest = NULL;
    int64_t least = DAY;

    if (wall <= 0 || wall > MAX_WALL)
        return wall;
    for (const struct era *era = eras->items; era < eras->items + eras->count; era++) {
        int64_t distance = distance_from(era, wall);

        if (distance < least || (distance == least && !era->wall_shift)) {
            least = distance;
            nearest = era;
        }
    }
    if (!nearest || !nearest->wall_shift)
        return wall;
    return within(wall + nearest->wall_shift, MICROSECOND, start_of(nearest + 1));
}
