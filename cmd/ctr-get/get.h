/* What the parts of ctr-get share. */
#ifndef CTR_GET_GET_H
#define CTR_GET_GET_H

#include "common/print/table.h"
#include "common/query/query.h"

struct get {
    struct request request;
    struct output output; /* its format is settled; it has no columns */
    bool rate, total, history, sum;
};

/*
 * Adds up what a selector matches, with memory from the snapshot. False if it matches nothing.
 * Dies if the matches cannot be added, or if the get is for a rate that they do not have.
 */
bool add_up(const struct get *get, struct ctr_snapshot *snapshot,
            const struct ctr_selector *selector, struct ctr_series *total);

/* --history. Returns the exit status. */
int print_history(struct get *get);

#endif
