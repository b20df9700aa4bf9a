/*
 * The answer to a request, whoever gave it. Its snapshots are filtered and sorted. Rows, rates and
 * totals are all read off an answer (see row.h and group.h), so they cannot depend on its source.
 */
#ifndef COMMON_REQUEST_ANSWER_H
#define COMMON_REQUEST_ANSWER_H

#include "common/request/request.h"

/* The time that an answer is about. All are nanoseconds, and 0 where they do not apply. */
struct coverage {
    int64_t since,
        until;      /* the edges that were really used, by the wall clock; one, for a moment */
    int64_t length; /* between them, by a clock that never steps */
    int64_t asked;  /* the length that the request wanted */

    /* Only a history knows these. */
    int64_t unsampled;      /* the part of that length in which countd took no samples */
    int64_t history_begins; /* the oldest sample that the answer's series all have */
    int64_t interval;       /* between countd's samples */
    int64_t step;           /* between the steps of a history, if it does not have every sample */
};

/* A zeroed one is empty. A part that the request had no need of stays so. */
struct answer {
    /* As things stood at the end: what the arenas held, or programs' totals. */
    struct ctr_snapshot present;

    /*
     * What was counted in the range before that, whose length is increase.window; 0 if there was
     * none. Gauges are as they were at its end.
     */
    struct ctr_snapshot increase;

    /* The gauges as they were when the range began; or all totals, if the request wants its ends.
     */
    struct ctr_snapshot start;

    struct ctr_snapshot marks; /* of all programs, if the request wants them */
    struct ctr_snapshot
        absent; /* for an unmatched selector: a series that matched at other times */

    struct coverage coverage;
    LIST(struct answer) earlier; /* one for each of the request's */
    enum answer_source {
        FROM_ARENAS,
        FROM_COUNTD,
        FROM_STORE
    } source; /* snapshots count as arenas */

    LIST(const struct ctr_selector *) unmatched; /* of the request's selectors */
    const char *lacking; /* which name or label an expression or --by did not find; or NULL */

    bool windowed; /* a series' value is its increase */
    bool is_step;  /* it is a part of a history, so it has no unmatched selectors listed */
    bool gap;      /* countd took no samples during this step, though it should have */
    bool selected; /* its series have passed the selectors, and since lost labels to --by */
};

enum answer_part {
    ANSWER_PRESENT,
    ANSWER_INCREASE,
    ANSWER_START,
    ANSWER_PARTS, /* those above have the series that were asked for */
    ANSWER_MARKS = ANSWER_PARTS,
    ANSWER_ABSENT,
    ALL_ANSWER_PARTS,
};

/* One sample of a history, from which and the one before it a step is made. */
struct history_sample {
    struct ctr_snapshot totals; /* merged by program and user, with the marks since the last */
    int64_t elapsed;            /* since the sample before, by a monotonic clock; 0 for the first */
    bool gap;                   /* samples are missing between the two */
};

typedef void sample_taker(void *context, struct ctr_snapshot *previous,
                          const struct history_sample *sample);

struct ctr_snapshot *answer_part(const struct answer *answer, enum answer_part part);

/* The part with its values, warnings and losses: present, or if it is windowed then increase. */
struct ctr_snapshot *answer_values(const struct answer *answer);

/*
 * Fills an empty answer from two sorted readings of the same things, taken elapsed nanoseconds
 * apart. With an elapsed of 0 there is no span, and before is not looked at. The answer borrows
 * from after, which must outlive it.
 */
void answer_between(struct answer *answer, struct ctr_snapshot *before,
                    const struct ctr_snapshot *after, int64_t elapsed);

/* Puts another answer's range in place of this one's own, and releases that answer. */
void answer_take_range(struct answer *answer, struct answer *other);

/* Drops what the request does not want, and sorts the rest. */
void answer_filter(struct answer *answer, const struct request *request);

/* Adds up each program's processes if the request says so, and hides unused overflow series. */
void answer_group(struct answer *answer, const struct request *request);

void answer_release(struct answer *answer);

bool is_gauge(const struct ctr_series *series);

#endif
