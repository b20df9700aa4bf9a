/* What countd can be asked. Each answer is a snapshot, filtered; only totals come sorted. */
#ifndef COUNTD_ANSWER_H
#define COUNTD_ANSWER_H

#include "read/filter.h"

#include <sys/types.h>

struct sampler;

/* Who asks. Root sees everything, so /metrics asks as uid 0. */
struct viewer {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    size_t group_count;
};

struct question {
    struct viewer viewer;
    const struct ctr_filter *filter; /* or NULL */
    struct ctr_words arenas;         /* if any, only the arenas of these names, in any state */
    bool all;                        /* ended arenas too, and their gauges */
    bool foreign;                    /* other libraries' counters too */
};

/*
 * Reads the arenas concerned, new ones included, so that an answer holds what was counted up to the
 * moment of the question. It comes before each of the others, which change nothing in the sampler.
 * Returns roughly how many bytes of series they may have to go through.
 */
size_t answer_prepare(struct sampler *sampler, const struct question *question);

/* These fill an empty snapshot. */
void answer_present(struct sampler *sampler, const struct question *question,
                    struct ctr_snapshot *snapshot);

/*
 * Increases by arena, with what ended processes counted under their program's name and no pid.
 * snapshot->window is the time really covered, which starts at a sample, and is above zero.
 */
void answer_window(struct sampler *sampler, const struct question *question, int64_t window,
                   struct ctr_snapshot *snapshot);

/*
 * Totals, with an origin for each program and user: now if ago is 0, or else at the sample where a
 * window of that length starts. The marks are those made until then.
 */
void answer_totals(struct sampler *sampler, const struct question *question, int64_t ago,
                   struct ctr_snapshot *snapshot);

/* Walks the samples of the last window, or of all history if that is 0, oldest first. */
struct history;

/* The question, and all that it points to, must last until the close. */
struct history *history_open(struct sampler *sampler, const struct question *question,
                             int64_t window);

/*
 * Fills an empty snapshot with the next sample's totals, and the marks since the one before;
 * false at the end. elapsed is the monotonic time since that one, 0 for the first. gap says that
 * samples are missing between the two, as when the ring has overtaken a slow caller.
 */
bool history_next(struct history *history, struct ctr_snapshot *sample, int64_t *elapsed,
                  bool *gap);

/* Accepts NULL. */
void history_close(struct history *history);

struct status {
    int64_t interval;       /* nanoseconds */
    int64_t arenas, series; /* the live ones that the viewer may see */
    int64_t size, used;     /* of the ring, in bytes */
    int64_t history;        /* how far back the viewer's history reaches, in nanoseconds */
    int64_t samples;        /* taken since countd started */
    int64_t missed;         /* due since then, but not taken */
    bool stored;            /* false while the store cannot be written */
};

void answer_status(struct sampler *sampler, const struct viewer *viewer, struct status *status);

#endif
