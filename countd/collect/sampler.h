/* countd's own work, apart from serving: what it does at each sample, and between samples. */
#ifndef COUNTD_COLLECT_SAMPLER_H
#define COUNTD_COLLECT_SAMPLER_H

#include "collect/discovery.h"
#include "query/answer.h"
#include "store/store.h"

struct sampler {
    struct store store;
    struct discovery discovery;
    struct moment refreshed; /* when arenas were last read for a query */
    int64_t interval;
    int64_t samples, missed;
    int64_t failed_at; /* when the store last could not be written; 0 if it could */
};

/* Reads every arena, and adds a sample to history. missed counts those that were due before it. */
void sampler_sample(struct sampler *sampler, int64_t missed);

/* Takes in new arenas, and collects those that have ended. Returns whether some still wait. */
bool sampler_collect(struct sampler *sampler);

/* Call each second. */
void sampler_tend(struct sampler *sampler);

/* Reads the arenas that a query concerns, and records nothing. */
void sampler_refresh(struct sampler *sampler, const struct query *query);

/* Stores the counts as they stand, which are later than the last sample. */
void sampler_finish(struct sampler *sampler);

#endif
