/*
 * The compact form of a history, which /v1/history gives for compact=true. Both ends are here.
 *
 * Each sample is a line of JSON that says how it differs from the sample before:
 *
 *     {"time": NS, "elapsed": NS, "gap": false, "changes": [...], "snapshot": false}
 *
 * Times are in nanoseconds. "changes" has an element for each series of the sample before, in a
 * sorted snapshot's order:
 *
 *     N                              its value rose by N
 *     [N, SET_AT]                    the same for a value, which was set at that time
 *     [N, SET_AT, BELOW, ABOVE]      and a gauge had been that far below and above where it ended
 *     [SUM, MIN, MAX, LAST, OPEN, BELOW_FLOOR, PREEMPTED, BUCKET, N, BUCKET, N, ...]
 *                                    a distribution's sum rose by SUM, and each BUCKET by N
 *     null                           it is gone, or its change does not fit in 64 bits
 *
 * If "snapshot" is true, the next line is a snapshot with the sample's origins, marks and warnings,
 * and those of its series that the changes do not give. The first sample has all of its series
 * there.
 */
#ifndef COMMON_REQUEST_HISTORY_H
#define COMMON_REQUEST_HISTORY_H

#include "common/base/list.h"
#include "common/base/text.h"
#include "snapshot/error.h"
#include "snapshot/snapshot.h"

/* One sample of a history. */
struct history_sample {
    struct ctr_snapshot totals; /* merged by program and user, with the marks since the last */
    int64_t elapsed;            /* since the sample before, by a monotonic clock; 0 for the first */
    bool gap;                   /* samples are missing between the two */
};

/*
 * Adds a sample's lines. previous starts as an empty snapshot; it takes over the sample's, which is
 * left empty, and the caller releases it after the last.
 */
void history_write(struct text *text, struct history_sample *sample, struct ctr_snapshot *previous);

/* A zeroed one is ready for the first line. */
struct history_reader {
    struct history_sample sample; /* the latest, sorted */
    struct ctr_snapshot previous; /* the one before that */
    bool awaits_snapshot;
    struct ctr_pool text; /* what the series of every sample point to */
};

/* The line ends in a NUL. Returns 1 if it completes reader->sample, 0 if not, or an error. */
int history_read_line(struct history_reader *reader, const char *line, size_t length,
                      struct ctr_error *error);

void history_reader_release(struct history_reader *reader);

#endif
