/* The limits that ctr-diff was given. Their grammar is in request/expression.h. */
#ifndef CTR_DIFF_LIMIT_H
#define CTR_DIFF_LIMIT_H

#include "common/base/options.h"
#include "common/request/expression.h"
#include "common/request/rules.h"

struct limits {
    struct limit *items;
    size_t count, capacity;
    struct ctr_pool pool;
};

rule_taker add_limit; /* struct limits */

void limits_release(struct limits *limits);

option_taker take_limit, take_limits_file; /* struct limits */

#endif
