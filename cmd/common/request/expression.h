/*
 * Arithmetic on selectors, as -x and ctr-check take it:
 *
 *     condition  = sum ("<" | "<=" | ">" | ">=" | "==" | "!=") sum
 *     sum        = product {("+" | "-") product}
 *     product    = operand {("*" | "/") operand}
 *     operand    = NUMBER | SELECTOR | "rate(" SELECTOR ")" | "age(" SELECTOR ")"
 *                | "(" sum ")" | "-" operand
 *
 * A selector may hold * and -, so operators are words of their own. This module only parses; the
 * values come from evaluate.h.
 */
#ifndef COMMON_REQUEST_EXPRESSION_H
#define COMMON_REQUEST_EXPRESSION_H

#include "snapshot/selector.h"

#define LONGEST_EXPRESSION 4096
#define DEEPEST_EXPRESSION 32

struct expression_node {
    enum node_type {
        NODE_NUMBER,
        NODE_DURATION, /* a number of nanoseconds that was written with a unit */
        NODE_SELECTOR,
        NODE_RATE,
        NODE_AGE,
        NODE_ADD,
        NODE_SUBTRACT,
        NODE_MULTIPLY,
        NODE_DIVIDE,
    } type;
    long double number;
    const struct expression_node *left, *right; /* an operator's */

    /* The three types that have a selector are its terms, and form a list in the written order. */
    struct ctr_selector selector;
    const char *text; /* the whole term, as written */
    struct expression_node *next_term;
};

struct expression {
    const char *text; /* as written, without its name */
    const char *name; /* folded, or NULL if it was given none */
    const struct expression_node *root;
    struct expression_node *terms;
};

struct condition {
    const char *text;
    struct expression left, right;
    enum relation_operator {
        LESS,
        LESS_OR_EQUAL,
        GREATER,
        GREATER_OR_EQUAL,
        EQUAL,
        NOT_EQUAL
    } comparison;
};

#define each_term(term, expression)                                                                \
    for (struct expression_node * (term) = (expression)->terms; term; (term) = (term)->next_term)

/*
 * These parse "[NAME =] EXPR" and "EXPR OP EXPR", with memory from the pool. An error points at the
 * place in the text, and shows a form that would do.
 */
int parse_expression(struct ctr_pool *pool, const char *text, struct expression *expression,
                     struct ctr_error *error);
int parse_condition(struct ctr_pool *pool, const char *text, struct condition *condition,
                    struct ctr_error *error);

#endif
