/*
 * The answer to a request, whoever gave it. Its snapshots are filtered and sorted. Rows, rates and
 * totals are all read off an answer (see row.h and group.h), so they cannot depend on its source.
 */
#ifndef COMMON_REQUEST_ANSWER_H
#define COMMON_REQUEST_ANSWER_H

#include "common/request/request.h"

/* A zeroed one is empty. A part that the request had no need of stays so. */
struct answer {
    /* As things stood at the end: what the arenas held, or programs' totals. */
    struct ctr_snapshot present;

    /*
     * What was counted in the span of time before that, whose length is increase.window; 0 if there
     * was none. Gauges are as they were at its end.
     */
    struct ctr_snapshot increase;

    /* The gauges as they were when the span began. */
    struct ctr_snapshot start;

    bool windowed; /* a series' value is its increase */
    bool gap;      /* countd took no samples during the span, though it should have */
    bool selected; /* its series have passed the selectors, and since lost labels to --by */
};

enum answer_part { ANSWER_PRESENT, ANSWER_INCREASE, ANSWER_START, ANSWER_PARTS };

struct ctr_snapshot *answer_part(const struct answer *answer, enum answer_part part);

/* The snapshot that has the answer's values: present, or if it is windowed then increase. */
struct ctr_snapshot *answer_values(const struct answer *answer);

/*
 * Fills an empty answer from two sorted readings of the same things, taken elapsed nanoseconds
 * apart. With an elapsed of 0 there is no span, and before is not looked at. The answer borrows
 * from after, which must outlive it.
 */
void answer_between(struct answer *answer, struct ctr_snapshot *before,
                    const struct ctr_snapshot *after, int64_t elapsed);

/* Drops what the request does not want, and sorts the rest. */
void answer_filter(struct answer *answer, const struct request *request);

/* Adds up each program's processes if the request says so, and hides unused overflow series. */
void answer_group(struct answer *answer, const struct request *request);

void answer_release(struct answer *answer);

bool is_gauge(const struct ctr_series *series);

#endif
