/* One program's part of an answer, while it is being put together. */
#ifndef COUNTD_QUERY_DRAFT_H
#define COUNTD_QUERY_DRAFT_H

#include "query/report.h"

struct program_draft {
    const struct query *query;
    const struct selected_program *selected;
    struct past_reader *past;
    struct report_span span;
    bool is_increase;
    struct ctr_snapshot *snapshot;

    /* Origins are added when they are first needed. */
    struct ctr_origin *whole;
    struct ctr_origin **of_instances; /* as the selection lists those */
    struct ctr_pool scratch;          /* for one series at a time */
};

/* The origin of the program as a whole, and that of one of the selected instances. */
struct ctr_origin *draft_whole_origin(struct program_draft *draft);
struct ctr_origin *draft_instance_origin(struct program_draft *draft, size_t instance);

/* Adds the marks of the span: the newest so many, and starts and ends if they were asked for. */
void draft_add_marks(struct program_draft *draft, size_t most);

/*
 * Gives the program an origin if it has lost something that the span may need, and frees the draft.
 */
void draft_finish(struct program_draft *draft);

#endif
