/* What the parts of ctr-get share. */
#ifndef CTR_GET_GET_H
#define CTR_GET_GET_H

#include "common/query.h"
#include "common/table.h"

struct request {
    struct query query;
    struct output output; /* its format is settled; it has no columns */
    bool rate, total, history, sum;
};

/*
 * Adds up what a selector matches, with memory from the snapshot. False if it matches nothing.
 * Dies if the matches cannot be added, or if the request is for a rate that they do not have.
 */
bool add_up(const struct request *request, struct ctr_snapshot *snapshot,
            const struct ctr_selector *selector, struct ctr_series *total);

/* --history. Returns the exit status. */
int print_history(struct request *request);

#endif
