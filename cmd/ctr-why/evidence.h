/* Asks for all that ctr-why judges by, in one question for each of the ranking's two passes. */
#ifndef CTR_WHY_EVIDENCE_H
#define CTR_WHY_EVIDENCE_H

#include "ctr-why/recording.h"

/* A zeroed one is empty. */
struct evidence_of_change {
    struct recording recording;   /* the baseline and the range, of every series */
    struct recording past;        /* all history, of a few */
    struct ctr_snapshot marks;    /* and starts and ends of processes, within the range, by time */
    struct answer range;          /* its increase has the timers' slowest spans */
    struct ctr_snapshot warnings; /* about any of it */
};

/*
 * The request must be for a span that has a start. Success leaves enough steps for
 * find_suspects(). Whatever the result, there may be warnings, and it must be released.
 */
int gather_evidence(struct evidence_of_change *evidence, struct request *request,
                    struct ctr_error *error);

/* Records the past of some subjects. The request is the same one, and is narrowed to them. */
int gather_past(struct evidence_of_change *evidence, struct request *request,
                const struct subjects *subjects, struct ctr_error *error);

/* A timer's slowest spans in the range. Any other series has none. */
struct ctr_slowest slowest_of(const struct evidence_of_change *evidence,
                              const struct ctr_series *series);

void evidence_release(struct evidence_of_change *evidence);

#endif
