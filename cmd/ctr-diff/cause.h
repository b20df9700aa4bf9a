/*
 * Finds what accounts for a total's breach of a limit, and names it. For counts by function that is
 * the code to look at: see blame.h. For any other total it is the parts that moved most.
 */
#ifndef CTR_DIFF_CAUSE_H
#define CTR_DIFF_CAUSE_H

#include "ctr-diff/change.h"

/* More would bury the one that matters. */
#define MAX_CAUSES 3

struct sides;

struct cause {
    const char *const *labels;
    ctr_value delta;

    /* Any of these may be NULL. Functions are named as in the source. */
    const char *function;
    const char *place;   /* FILE:LINE */
    const char *through; /* the function that counted it, if that is another */
    const char *caller;  /* one that calls it more, and so may be to blame instead */
};

struct causes {
    struct cause items[MAX_CAUSES];
    size_t count;
    const char *opening; /* words to go before them, such as "mostly" */
    struct change total; /* for the unit */
};

/* NULL if there are none to name. The memory comes from the pool. */
struct causes *find_causes(struct ctr_pool *pool, const struct sides *sides,
                           const struct change *total, bool too_high, const total_parts *parts);

/* A phrase on one line: mostly function="parse" (+120) at parse.c:31 through xmalloc, ... */
void text_add_causes(struct text *text, const struct causes *causes);

/* One cause's labels: function="parse". */
void text_add_cause_labels(struct text *text, const struct cause *cause);

/* Adds the key "causes" to a check's record. */
void json_add_causes(struct text *text, const struct causes *causes);

#endif
