/*
 * The one grammar: of -x, of ctr-check's conditions and of ctr-diff's limits.
 *
 *     condition  = sum relation sum
 *     limit      = (SELECTOR | "sum(" SELECTOR ")") relation NUMBER ["or" NUMBER]
 *     relation   = "<" | "<=" | ">" | ">=" | "==" | "!="
 *     sum        = product {("+" | "-") product}
 *     product    = operand {("*" | "/") operand}
 *     operand    = NUMBER | term | "(" sum ")" | "-" operand
 *     term       = SELECTOR | ("rate" | "age" | "sum") "(" SELECTOR ")"
 *                | "time_to(" SELECTOR "," sum ")" | "past(" term "," DURATION ")"
 *
 * A selector may hold * and -, so operators are words of their own. This module only parses; the
 * values come from evaluate.h.
 */
#ifndef COMMON_REQUEST_EXPRESSION_H
#define COMMON_REQUEST_EXPRESSION_H

#include "snapshot/selector.h"

#include "common/base/values.h"

#define LONGEST_EXPRESSION 4096
#define DEEPEST_EXPRESSION 32

struct expression_node {
    enum node_type {
        NODE_NUMBER,
        NODE_DURATION, /* a number of nanoseconds that was written with a unit */
        NODE_SIZE,     /* and one of bytes */
        NODE_SELECTOR,
        NODE_RATE,
        NODE_AGE,
        NODE_TIME_TO, /* right is the level */
        NODE_ADD,
        NODE_SUBTRACT,
        NODE_MULTIPLY,
        NODE_DIVIDE,
    } type;
    long double number;
    const struct expression_node *left, *right; /* an operator's */

    /* The types that have a selector are its terms, and form a list in the written order. */
    struct ctr_selector selector;
    int64_t ago;      /* it is in past(), and so is about a range so long before */
    const char *text; /* the whole term, as written */
    struct expression_node *next_term;
};

struct expression {
    const char *text; /* as written, without its name */
    const char *name; /* folded, or NULL if it was given none */
    const struct expression_node *root;
    struct expression_node *terms;
};

enum relation { AT_MOST, AT_LEAST, EXACTLY, OTHER_THAN };

struct condition {
    const char *text;
    struct expression left, right;
    enum relation relation;
    bool strict; /* < or > */
};

/* A condition on each series that a selector matches, or on how it has changed. */
struct limit {
    const char *text;  /* as written */
    const char *place; /* for messages: "FILE: line N: ", or "" */
    struct ctr_selector selector;
    enum relation relation; /* never OTHER_THAN */
    bool strict;            /* < or > */
    struct amount bound;
    struct amount floor; /* if it has a sign: a change that is allowed, whatever the percentage */
    bool on_total;       /* the selector was in sum() */
    bool on_change;      /* the bound had a sign */
    bool has_decimals;   /* a bound had a point and no unit, and so suits only a value */
};

#define each_term(term, expression)                                                                \
    for (struct expression_node * (term) = (expression)->terms; term; (term) = (term)->next_term)

/*
 * These parse "[NAME =] sum", a condition and a limit, with memory from the pool. An error points
 * at the place in the text, and shows a form that would do.
 */
int parse_expression(struct ctr_pool *pool, const char *text, struct expression *expression,
                     struct ctr_error *error);
int parse_condition(struct ctr_pool *pool, const char *text, struct condition *condition,
                    struct ctr_error *error);
int parse_limit(struct ctr_pool *pool, const char *text, struct limit *limit,
                struct ctr_error *error);

#endif
