/* Works out an expression's value in one group of an answer. */
#ifndef COMMON_ASK_EVALUATE_H
#define COMMON_ASK_EVALUATE_H

#include "common/ask/group.h"

#include "common/base/text.h"

/* Why a term has no value, where that is for lack of evidence, and not since nothing happened. */
struct lack {
    const struct expression_node *term; /* NULL if there is no lack */
    const char *cause;
};

/* A value on its way through an expression, with enough of its unit to catch a mistake. */
struct quantity {
    long double value; /* NAN if there is none, as for 0 / 0 or an idle timer's p99 */
    int time_power;    /* 1 for nanoseconds, 0 for a plain number */
    int size_power;    /* 1 for bytes */
    bool needs_unit;   /* it stems from a duration or an age, so no plain number compares with it */
    bool is_hung;      /* it takes in spans that have yet to end, and so is a bound */
    struct lack lack;  /* the first of its terms' */
};

/*
 * Checks that the answer has each label key that the request's expressions test, and that whatever
 * is added up by the keys of --by has those. It fails with -ENOENT.
 */
int check_keys_exist(const struct answer *answer, const struct request *request,
                     struct ctr_error *error);

/* The same, and that it has each of the expressions' names. */
int check_terms_exist(const struct answer *answer, const struct request *request,
                      struct ctr_error *error);

/* Whether the group's program has all of the expression's names; and whether the group has any. */
bool program_has_terms(const struct groups *groups, const struct group *group,
                       const struct expression *expression);
bool group_has_term(const struct groups *groups, const struct group *group,
                    const struct expression *expression);

/*
 * Sets the value of an expression's root, or of one of its terms. The group's program must have all
 * of its names. It fails for units that do not agree, or a statistic that has no rate.
 */
int evaluate(const struct groups *groups, const struct group *group,
             const struct expression_node *node, struct quantity *quantity,
             struct ctr_error *error);

/* The same, as a number. It is none if the expression is not about that group. */
int evaluate_number(const struct groups *groups, const struct group *group,
                    const struct expression *expression, struct number *number,
                    struct ctr_error *error);

/* Fails unless the two can be added or compared. */
int check_units(struct quantity a, struct quantity b, struct ctr_error *error);

void text_add_lack(struct text *text, struct lack lack);

struct number quantity_number(struct quantity quantity);

#endif
