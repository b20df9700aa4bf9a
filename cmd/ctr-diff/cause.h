/* Finds the parts that account for a total's breach of a limit, and names them. */
#ifndef CTR_DIFF_CAUSE_H
#define CTR_DIFF_CAUSE_H

#include "ctr-diff/change.h"

/* More would bury the one that matters. */
#define MAX_CAUSES 3

struct sides;

struct causes {
    struct change parts[MAX_CAUSES];
    size_t count;
    bool are_most; /* or else the change is spread thin, and they are only the largest */
};

/* NULL if there are none to name. It reorders the parts. The memory comes from the pool. */
struct causes *find_causes(struct ctr_pool *pool, const struct sides *sides,
                           const struct change *total, bool too_high, total_parts *parts);

/* A phrase on one line: mostly function="parse" (+120), function="copy" (+40). */
void text_add_causes(struct text *text, const struct causes *causes);

/* Adds the key "causes" to a check's record. */
void json_add_causes(struct text *text, const struct causes *causes);

#endif
