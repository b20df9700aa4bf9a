/*
 * Whether a number is evidence enough for a verdict. Neither ctr-check nor ctr-diff says that
 * anything holds until evidence_is_complete() has passed each selector that it rests on. So a new
 * way in which a number can be wrong is added here, or as a loss, and then stops both.
 */
#ifndef COMMON_REQUEST_EVIDENCE_H
#define COMMON_REQUEST_EVIDENCE_H

#include "common/base/text.h"
#include "common/request/request.h"

struct coverage;

/* What a verdict would rest on: the series of a snapshot that one selector matches. */
struct grounds {
    const struct request *request;
    const struct ctr_snapshot *snapshot; /* filtered and sorted, with its losses */
    const struct coverage *coverage;     /* that of its answer; NULL if it is from a file */
    const struct ctr_selector *selector;
    bool labels_apart;  /* each series is judged by itself, and not only their sum */
    bool allow_failure; /* a run that failed or was killed will do */
};

/* If it is not, adds a sentence that says what is missing, with users' text unescaped. */
bool evidence_is_complete(const struct grounds *grounds, struct text *missing);

/* Adds how a command that did not succeed ended, as in "exited with status 2". */
void text_add_ending(struct text *text, struct ctr_ending ending);

/* Likewise, whether each -P matches. A program that never ran would be the one never in breach. */
bool has_every_program(const struct request *request, const struct ctr_snapshot *snapshot,
                       struct text *missing);

#endif
