/* Holds conditions against an answer, in each of its groups. */
#ifndef CTR_CHECK_JUDGE_H
#define CTR_CHECK_JUDGE_H

#include "common/ask/evaluate.h"

struct alert {
    struct condition condition;
    const char *place; /* for messages: "FILE: line N: ", or "" */
    bool only_warns;   /* it came from --warn */
};

struct alerts {
    struct alert **items;
    size_t count, capacity;
};

/* How one condition stands in one group. */
struct finding {
    const struct alert *alert;
    const struct group *group;
    struct quantity left, right;
    enum finding_state { FINDING_HOLDS, FINDING_NO_VALUE, FINDING_BREACH } state;
};

/* A zeroed one is empty. */
struct judgement {
    struct answer answer;
    struct groups groups;
    LIST(struct finding) findings; /* by condition, then by group */
};

/*
 * Asks, and fills an empty judgement. The request's expressions must be the conditions' sides.
 * -EAGAIN says that a name or a label does not exist, which may yet change.
 */
int judge(struct judgement *judgement, const struct alerts *alerts, struct request *request,
          struct ctr_error *error);

size_t count_findings(const struct judgement *judgement, enum finding_state state);

bool is_incomplete(const struct judgement *judgement);

void judgement_release(struct judgement *judgement);

#endif
