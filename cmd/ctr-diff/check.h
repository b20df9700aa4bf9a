/*
 * The limits that were given, whose grammar is in request/expression.h. This holds one change
 * against one of them, and puts the outcome in words.
 */
#ifndef CTR_DIFF_CHECK_H
#define CTR_DIFF_CHECK_H

#include "common/base/options.h"
#include "common/request/expression.h"
#include "common/request/rules.h"
#include "ctr-diff/cause.h"

#define ADVICE_IF_UNSURE "make more runs with -r, or use a quieter machine"

/* With fewer runs than this, the tests for noise can be unanimous by chance. */
#define RUNS_FOR_A_TEST 10

/* A count that flips between two values can agree with itself twice. So a breach takes more. */
#define RUNS_FOR_A_BREACH 3

struct limits {
    struct limit *items;
    size_t count, capacity;
    struct ctr_pool pool;
};

/* The target of each is a struct limits. */
rule_taker add_limit;
option_taker take_limit, take_limits_file;

void limits_release(struct limits *limits);

struct limit_check {
    struct change change; /* its verdict is this limit's */
    ctr_value excess;     /* how far AFTER is above what is allowed, or below it if negative */
    double p;             /* of the test for a breach; NAN where none was needed */
    bool is_close;        /* more runs may well change the verdict */

    /* Where runs differ and each must hold. The excess is then the worst run's. */
    unsigned runs, runs_past;

    struct causes *causes; /* of a total that is past its bound, or NULL */
};

/* Whether each run must hold, and not just the typical one: errors in some runs are errors. */
bool is_on_every_run(const struct limit *limit);

struct limit_check check_limit(const struct limit *limit, const struct change *change);

/* A phrase on one line: the series, what it did, by how much that misses the limit, and why. */
void text_add_check(struct text *text, const struct limit_check *check);

/* Two parts of that phrase that hold no user's text: " rose from 1 to 3" and ", 1 too high". */
void text_add_movement(struct text *text, const struct change *change);
void text_add_shortfall(struct text *text, const struct limit_check *check);

#endif
