/*
 * What a running countd can answer. The past comes from its ledger, as it would from a store's
 * file. To that it adds what no file has: the arenas as they are at this moment, and its own state.
 */
#ifndef COUNTD_LIVE_LIVE_H
#define COUNTD_LIVE_LIVE_H

#include "common/base/text.h"
#include "common/history/report/report.h"

struct sampler;

/*
 * Reads the arenas concerned into the ledger, new ones included, so that an answer holds what was
 * counted up to the moment of the query.
 */
void live_refresh(struct sampler *sampler, const struct query *query);

/* As ledger_retire(), for the query's viewer and filter. */
int live_forget(struct sampler *sampler, const struct query *query, bool dry_run, struct text *list,
                struct ctr_error *error);

/* Puts all that has been read in a sample. Only a forked worker may, for it upsets the beat. */
void live_sample_pending(struct sampler *sampler);

/* Whether an answer would go through no more than about so many bytes of series. */
bool live_fits(const struct sampler *sampler, const struct query *query, size_t bytes);

/* As report_answer(). */
int live_answer(const struct sampler *sampler, struct query *query, struct answer *answer,
                struct report_steps **steps, struct ctr_error *error);

/* As report_make_store(), after live_sample_pending(). */
FILE *live_make_store(const struct sampler *sampler, const struct query *query,
                      struct ctr_error *error);

struct descriptors {
    int *items;
    size_t count, capacity;
};

/* Adds the descriptors that answers read from. A forked worker closes all others. */
void live_descriptors(const struct sampler *sampler, struct descriptors *kept);

struct status {
    int64_t interval;       /* nanoseconds */
    int64_t arenas, series; /* the live ones that the viewer may see */
    int64_t size, used;     /* for history, in bytes */
    int64_t history;        /* how far back the viewer's history reaches, in nanoseconds */
    int64_t samples;        /* taken since countd started */
    int64_t missed;         /* due since then, but not taken */
    struct {
        int64_t step;  /* between its samples, in nanoseconds */
        int64_t reach; /* how far back the viewer's history has samples that close together */
    } tiers[3];
    int64_t memory, memory_limit; /* in bytes, by countd's own estimate */
    int64_t stale;                /* series that the viewer may see */
    bool stored;                  /* false while the store cannot be written */
};

void live_status(const struct sampler *sampler, const struct viewer *viewer, struct status *status);

#endif
