/* What countd can be asked. Each answer is a snapshot, or a sequence of them. */
#ifndef COUNTD_QUERY_ANSWER_H
#define COUNTD_QUERY_ANSWER_H

#include "query/query.h"

struct sampler;

/*
 * Reads the arenas concerned, new ones included, so that an answer holds what was counted up to the
 * moment of the query. It comes before each of the others, which change nothing in the sampler and
 * so may run in a forked worker. *work gets roughly how many bytes of series they may go through.
 * A failure is the request's fault, and the error tells the client what to ask instead.
 */
int answer_prepare(struct sampler *sampler, struct query *query, size_t *work,
                   struct ctr_error *error);

/*
 * Fills an empty snapshot, filtered and sorted, for any type of request but a history.
 *
 * Increases are by arena, with what ended processes counted under their program's name and no pid,
 * unless the request is by program.
 * snapshot->window is the time really covered, which starts at a sample, and is above zero.
 * Totals have an origin for each program and user, and the marks made until their moment.
 */
void answer_snapshot(struct sampler *sampler, const struct query *query,
                     struct ctr_snapshot *snapshot);

/* Walks the samples of the request's period, or of all history if it has none, oldest first. */
struct history;

/* The query, and all that it points to, must last until the close. */
struct history *history_open(struct sampler *sampler, const struct query *query);

/*
 * Fills an empty snapshot with the next sample's totals, and the marks since the one before;
 * false at the end. elapsed is the monotonic time since that one, 0 for the first. gap says that
 * samples are missing between the two, as when history has overtaken a slow caller.
 */
bool history_next(struct history *history, struct ctr_snapshot *sample, int64_t *elapsed,
                  bool *gap);

/* Accepts NULL. */
void history_close(struct history *history);

struct descriptors {
    int *items;
    size_t count, capacity;
};

/* Adds the descriptors that answers read from. A forked worker closes all others. */
void answer_descriptors(const struct sampler *sampler, struct descriptors *kept);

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

void answer_status(struct sampler *sampler, const struct viewer *viewer, struct status *status);

#endif
