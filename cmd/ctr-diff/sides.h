/* The two snapshots to compare. */
#ifndef CTR_DIFF_SIDES_H
#define CTR_DIFF_SIDES_H

#include "common/base/text.h"
#include "common/request/request.h"
#include "ctr-diff/compatibility.h"

struct sides {
    struct ctr_snapshot before, after; /* filtered, merged by program and sorted */
    struct compatibility compatibility;
    bool of_span; /* they are the totals at the two ends of a span of time */
    bool paired;  /* they are the runs of two commands, which were made in pairs */
};

struct reading_rules {
    bool for_limits;      /* a file that is damaged or empty is trouble, and not just a warning */
    bool require_success; /* so is one whose command is not known to have succeeded */
};

/*
 * Reads the paths in before, and the request's as AFTER; or the present if it has none; or, with a
 * span of time, the totals at both its ends. Dies in trouble.
 */
void sides_read(struct sides *sides, const struct ctr_words *before, struct request *request,
                struct reading_rules rules);

/* Applies the request's --by and -x to both sides. Dies in trouble. */
void sides_shape(struct sides *sides, const struct request *request);

/* Adds how a command that did not succeed ended, as in "exited with status 2". */
void text_add_failure(struct text *text, struct ctr_ending ending);

void sides_release(struct sides *sides);

#endif
