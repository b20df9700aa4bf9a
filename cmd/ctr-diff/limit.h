/* Limits as users write them: SELECTOR OPERATOR BOUND, or sum(SELECTOR) OPERATOR BOUND. */
#ifndef CTR_DIFF_LIMIT_H
#define CTR_DIFF_LIMIT_H

#include "common/base/options.h"
#include "common/request/amount.h"
#include "common/request/rules.h"
#include "snapshot/selector.h"

struct limit {
    const char *text;  /* as written */
    const char *place; /* for messages: "FILE: line N: ", or "" */
    struct ctr_selector selector;
    enum relation { AT_MOST, AT_LEAST, EXACTLY } relation;
    struct amount bound;
    bool on_total;     /* the selector was in sum() */
    bool on_change;    /* the bound had a sign */
    bool has_decimals; /* it had a point and no unit, and so suits only a value */
};

struct limits {
    struct limit *items;
    size_t count, capacity;
    struct ctr_pool pool;
};

rule_taker add_limit; /* struct limits */

void limits_release(struct limits *limits);

option_taker take_limit, take_limits_file; /* struct limits */

#endif
