/*
 * Holds conditions against an answer, in each of its groups. A condition always gets at least one
 * finding, and none says that it holds unless the evidence for all of its terms is complete.
 */
#ifndef CTR_CHECK_JUDGE_H
#define CTR_CHECK_JUDGE_H

#include "common/ask/evaluate.h"

struct alert {
    struct condition condition;
    const char *place; /* for messages: "FILE: line N: ", or "" */
    bool only_warns;   /* it came from --warn */
};

/* What is to be checked. The request's expressions are the conditions' sides. */
struct check {
    struct request request;
    LIST(struct alert *) alerts;
    int64_t lasting;    /* --for: a breach must have lasted so long */
    bool needs_value;   /* a condition with no value fails, as it does under --wait */
    bool allow_failure; /* a run that failed is evidence */
    bool had_failures;  /* so whether a recovery has lasted must be known too */
};

/* From best to worst. */
enum finding_state {
    FINDING_HOLDS,
    FINDING_NO_VALUE, /* as for the p99 of an idle timer, which holds */
    FINDING_PENDING,  /* it fails, but has not for as long as --for says */
    FINDING_BREACH,
    FINDING_TROUBLE,
};

/* How one condition stands in one group; or, with no group, why it cannot be judged in any. */
struct finding {
    const struct alert *alert;
    const struct group *group;
    enum finding_state state;
    struct quantity left, right;
    const char *missing; /* for trouble: what is lacking, in a sentence */
    bool is_doubted;     /* a breach, but of a condition that has trouble too */

    /* In the time of --for: it was broken here, and its condition had trouble anywhere. */
    bool broke_lately, troubled_lately;
};

/* A zeroed one is empty. */
struct judgement {
    struct answer answer;
    struct groups groups;
    LIST(struct finding) findings; /* by condition, then by group */
    bool is_hopeless;              /* it has trouble that asking again would not end */
    struct ctr_pool pool;
};

/* Asks, and fills an empty judgement. Any failure is a finding of trouble. */
void judge(struct judgement *judgement, struct check *check);

enum finding_state worst_state(const struct judgement *judgement);

void judgement_release(struct judgement *judgement);

#endif
