/* Limits as users write them: SELECTOR OPERATOR BOUND. */
#ifndef CTR_DIFF_LIMIT_H
#define CTR_DIFF_LIMIT_H

#include "common/base/options.h"
#include "common/format/input/input.h"

/* A percentage is kept in millionths. */
#define PERCENT 1000000

struct limit {
    const char *text;  /* as written */
    const char *place; /* for messages: "FILE: line N: ", or "" */
    struct ctr_selector selector;
    enum relation { AT_MOST, AT_LEAST, EXACTLY } relation;
    enum unit { UNIT_NONE, UNIT_PERCENT, UNIT_TIME, UNIT_SIZE } unit;
    bool on_change; /* the bound had a sign */
    ctr_value bound;
};

struct limits {
    struct limit *items;
    size_t count, capacity;
    struct ctr_pool pool;
};

/* Adds a limit for each line of a file. One that holds none is an error. */
int limits_read(struct limits *limits, const struct input *input, struct ctr_error *error);

void limits_release(struct limits *limits);

option_taker take_limit, take_limits_file; /* struct limits */

#endif
