/* Carries an open arena's numbers into an instance, at a cost that follows what has changed. */
#ifndef COUNTD_COLLECT_INTAKE_H
#define COUNTD_COLLECT_INTAKE_H

#include "common/history/ledger/ledger.h"
#include "read/sampler.h"

/* A series that has to be read by itself, and enough of its last reading to see a change. */
struct watched_series {
    size_t index;
    bool was_read;
    ctr_value value; /* a value, or a distribution's count */
    int64_t set_at;
    struct ctr_distribution summary; /* with no buckets */

    struct ctr_seen_spans *seen_spans; /* a timer's, once it has been read; else NULL */
    bool just_changed;
};

struct intake {
    struct ctr_arena *arena;
    struct arena_listing listing;
    size_t read_before; /* the series from this index on have not been read yet */
    bool is_behind;     /* the arena has more series than have been listed */
    int64_t *values, *previous;
    struct tally **shortcuts; /* what share_shortcut() gave for each previous value */
    LIST(struct watched_series) watched;
};

/*
 * An allowance of processor time. Time by the clock would run out on a busy machine with no work
 * having been done, and then nothing would ever be finished.
 */
struct budget {
    int64_t earliest_end; /* by the monotonic clock */
    int64_t end;          /* by the thread's processor time */
};

struct budget budget_of(int64_t nanoseconds);
bool budget_is_spent(const struct budget *budget);

/*
 * Taking in a new series costs a hundred times what reading a known one does. So that a huge arena
 * holds nothing up, its series past the first few are only listed while a budget lasts.
 */
struct listing_limit {
    size_t unbudgeted;
    struct budget budget;
};

/* Those that the arena itself tells of. The state is the one that it was just found in. */
int intake_read_losses(struct intake *intake, struct instance *instance, enum ctr_state state,
                       struct ctr_error *error);

int intake_read(struct intake *intake, struct instance *instance, const struct listing_limit *limit,
                struct ctr_error *error);

/* Takes all that the arena holds as counted already. */
int intake_skip(struct intake *intake, struct instance *instance, struct ctr_error *error);

/* Follows the arena to another program. Returns its new instance. */
struct instance *intake_move(struct intake *intake, struct instance *instance,
                             struct program *program, bool lasting);

/* Closes the arena too, and leaves the intake zeroed. */
void intake_close(struct intake *intake);

/* The slow way, for a file that can only be read whole. */
void intake_snapshot(const struct ctr_snapshot *snapshot, struct instance *instance);

#endif
