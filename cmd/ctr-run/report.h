/* What the runs came to, and where it goes. */
#ifndef CTR_RUN_REPORT_H
#define CTR_RUN_REPORT_H

#include "common/print/table.h"
#include "ctr-run/run.h"
#include "snapshot/filter.h"

struct report {
    const char *program; /* of run.* and perf.* */
    const struct events *events;
    const struct ctr_filter *filter;
    const char *save_path; /* or NULL */
    struct output *output; /* or NULL */

    struct {
        struct ctr_snapshot *items;
        size_t count, capacity;
    } runs;
    struct {
        struct outcome *items;
        size_t count, capacity;
    } outcomes;
};

/* Saves and prints the totals, or dies. */
void report_write(struct report *report);

#endif
