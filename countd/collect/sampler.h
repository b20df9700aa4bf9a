/* countd's own work, apart from serving: what it does at each sample, and between samples. */
#ifndef COUNTD_COLLECT_SAMPLER_H
#define COUNTD_COLLECT_SAMPLER_H

#include "collect/discovery.h"
#include "collect/heartbeat.h"

struct sampler {
    struct ledger ledger;
    struct discovery discovery;
    struct heartbeat heartbeat;
    pid_t pid; /* in a forked worker, which never samples, this is not its own */
    int64_t interval;
    size_t memory; /* the limit that the user set */

    struct moment read_at; /* when arenas were last read, for a sample or a query */
    int64_t samples, missed;
    int64_t passed_at;      /* when the sources were last gone over, by the monotonic clock */
    uint64_t failures_seen; /* of the saver's */
    bool is_failing;        /* the log has said that the store cannot be written */
    bool awaits_other;      /* some arena is left for another countd, which waits for this too */
    size_t most_memory;     /* that tallies and heads have taken since the heap was last trimmed */
    uint64_t checkpoints_seen; /* when it was */
};

/*
 * Takes the first sample, once the ledger is open and the heartbeat and discovery are started.
 * Fails if the store cannot be made at all.
 */
int sampler_start(struct sampler *sampler, struct ctr_error *error);

/*
 * Reads every arena, and adds a sample to history. due is the time that it was meant for, by the
 * wall clock, or 0. missed counts those that were due before it.
 */
void sampler_sample(struct sampler *sampler, int64_t due, int64_t missed);

/* Call when inotify has something. It reads no arena. */
void sampler_take_events(struct sampler *sampler);

/* Takes in new arenas, and collects those that have ended. Returns whether there is more to do. */
bool sampler_collect(struct sampler *sampler);

/* Call when the saver has signalled. Removes the arenas whose ends are now stored. */
void sampler_follow_saver(struct sampler *sampler);

/* Call each second. Fails only if another countd has taken the heartbeat. */
int sampler_tend(struct sampler *sampler, struct ctr_error *error);

typedef bool source_test(const void *context, const struct source *source);

/* Reads the arenas that pass a test, and takes no sample. */
void sampler_refresh(struct sampler *sampler, source_test *wanted, const void *context);

/* Stores the counts as they stand, which are later than the last sample. */
void sampler_finish(struct sampler *sampler);

/* Roughly the memory that countd takes. */
size_t sampler_memory(const struct sampler *sampler);

#endif
