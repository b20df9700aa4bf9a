/* Gets from countd all that ctr-why judges by: the range, the baseline, marks and slow spans. */
#ifndef CTR_WHY_EVIDENCE_H
#define CTR_WHY_EVIDENCE_H

#include "ctr-why/recording.h"

/* A zeroed one is empty. */
struct evidence_of_change {
    struct recording recording;
    struct ctr_snapshot marks;    /* and starts and ends of processes, within the range, by time */
    struct answer range;          /* its increase has the timers' slowest spans */
    struct ctr_snapshot warnings; /* about any of it */
};

/*
 * The request must be for a span that has a start. Success leaves enough steps for
 * rank_changes(). Whatever the result, there may be warnings, and it must be released.
 */
int gather_evidence(struct evidence_of_change *evidence, struct request *request,
                    struct ctr_error *error);

/* A timer's slowest spans in the range. Any other series has none. */
struct ctr_slowest slowest_of(const struct evidence_of_change *evidence,
                              const struct ctr_series *series);

void evidence_release(struct evidence_of_change *evidence);

#endif
