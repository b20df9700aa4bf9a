/* What ctr-get was asked for, and the sums that both of its forms start from. */
#ifndef CTR_GET_GET_H
#define CTR_GET_GET_H

#include "common/print/output.h"
#include "common/query/row.h"

struct get_options {
    struct request request;
    struct output output;
    bool total, history, sum;
};

/*
 * Adds up what a selector matches; the row has no series if that is nothing. Dies if the matches
 * cannot be added, or if the options ask for a rate that they do not have.
 */
struct row add_up(const struct get_options *options, struct answer *answer,
                  const struct ctr_selector *selector);

#endif
