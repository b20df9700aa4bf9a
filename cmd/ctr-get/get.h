/*
 * What ctr-get was asked for, and the numbers that both of its forms print. Its "items" are its
 * selectors and then its expressions; each gives one number in each group.
 */
#ifndef CTR_GET_GET_H
#define CTR_GET_GET_H

#include "common/ask/group.h"
#include "common/print/output.h"

struct get_options {
    struct request request;
    struct output output;
    bool rate, total, history;
};

size_t item_count(const struct get_options *options);

/* The item's selector, or NULL if it is an expression; and the other way round. */
const struct ctr_selector *item_selector(const struct get_options *options, size_t item);
const struct expression *item_expression(const struct get_options *options, size_t item);

/* What to call it: a selector's text, or an expression's name or else its text. */
const char *item_title(const struct get_options *options, size_t item);

/* Fills empty groups from an answer. Dies if some matches cannot be added. */
void add_up(struct groups *groups, const struct get_options *options, struct answer *answer);

/* An item's number in a group. Dies if it can never have one, as for the rate of a quantile. */
struct number item_number(const struct get_options *options, size_t item,
                          const struct groups *groups, const struct group *group);

#endif
