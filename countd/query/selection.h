/* The part of the ledger that a query is about. */
#ifndef COUNTD_QUERY_SELECTION_H
#define COUNTD_QUERY_SELECTION_H

#include "common/history/ledger/ledger.h"
#include "query/query.h"

struct selected_program {
    const struct program *program;
    LIST(const struct series *) series; /* in the program's order; there may be none */
    LIST(const struct instance *) instances;
    bool hides_remainder; /* one has a name that is wanted, but not the labels */
    bool has_remainder;   /* of a name that is wanted */
};

/* It holds while the ledger's generation stays the same. */
struct selection {
    const struct ledger *ledger;
    const struct query *query;
    uint64_t generation;
    LIST(struct selected_program) programs;
};

void selection_open(struct selection *selection, const struct ledger *ledger,
                    const struct query *query);
void selection_close(struct selection *selection);

#endif
