/* The part of the ledger that a query is about, and that its viewer may see. */
#ifndef COMMON_HISTORY_REPORT_SELECTION_H
#define COMMON_HISTORY_REPORT_SELECTION_H

#include "common/history/report/report.h"

struct selected_program {
    const struct program *program;
    LIST(const struct series *) series; /* in the program's order; there may be none */
    LIST(const struct instance *) instances;
    bool hides_remainder; /* one has a name that is wanted, but not the labels */
    bool has_remainder;   /* of a name that is wanted */
};

/* It holds while the ledger does not change. */
struct selection {
    const struct ledger *ledger;
    const struct query *query;
    LIST(struct selected_program) programs;
};

/* Whether it is about some arenas alone, as with -p. */
static inline bool query_names_arenas(const struct query *query)
{
    return query->request.arenas.count || query->request.pids.count;
}

/* Whether what belongs to a run of the program, or to none for 0, is part of the selection. */
static inline bool selection_has_run(const struct query *query,
                                     const struct selected_program *selected, uint64_t run)
{
    each_item(instance, selected->instances)
        if (instance->run == run)
            return true;
    return !query_names_arenas(query);
}

void selection_open(struct selection *selection, const struct ledger *ledger,
                    const struct query *query);
void selection_close(struct selection *selection);

/* Fails if the request names an ended process that the selection does not have. */
int selection_check_pids(const struct selection *selection, struct ctr_error *error);

/* For each selector that has no match among some values: a selected series that it matches. */
void selection_list_absent(const struct selection *selection, const struct ctr_snapshot *values,
                           struct ctr_snapshot *absent);

#endif
