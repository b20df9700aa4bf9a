/* One program's part of an answer, while it is being put together. */
#ifndef COMMON_HISTORY_REPORT_DRAFT_H
#define COMMON_HISTORY_REPORT_DRAFT_H

#include "common/history/report/rows.h"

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

    /* The last distribution, which is held back in case the next ones can be added to it. */
    struct ctr_series held_row; /* its name is NULL if there is none */
    struct ctr_pool held_pool;
};

/* The origin of the program as a whole, and that of one of the selected instances. */
struct ctr_origin *draft_whole_origin(struct program_draft *draft);
struct ctr_origin *draft_instance_origin(struct program_draft *draft, size_t instance);

/* An instance's share at a sample, or the total if that is NULL. */
void draft_read_numbers(const struct program_draft *draft, const struct series *series,
                        const struct instance *instance, int64_t sample, struct numbers *numbers);

/* Adds a row to the snapshot, or to an earlier row that the request does not tell it from. */
void draft_add_distribution(struct program_draft *draft, const struct ctr_series *row);

/* Adds the marks of the span: the newest so many, and starts and ends if they were asked for. */
void draft_add_marks(struct program_draft *draft, size_t most);

/*
 * Adds to a timer's reading, in the draft's scratch pool, the slowest spans that ended in the
 * draft's range and belong in the row of that origin.
 */
void draft_add_slowest(struct program_draft *draft, const struct series *series,
                       const struct ctr_origin *origin, struct ctr_reading *reading);

/* The first gives the program an origin if it has lost something. Each frees the draft. */
void draft_finish(struct program_draft *draft);
void draft_release(struct program_draft *draft);

#endif
