/*
 * From the times of a request to samples. An edge goes back to the sample at or before it,
 * whichever end of a range it is, so adjacent ranges add up exactly.
 */
#ifndef COMMON_HISTORY_REPORT_RANGE_H
#define COMMON_HISTORY_REPORT_RANGE_H

#include "common/history/report/selection.h"

struct range_edge {
    int64_t sample; /* or NOW */
    struct moment moment;
    int64_t asked; /* the time that the request gave for it, or 0 */
};

/* For a moment the two edges are the same. */
struct sample_range {
    struct range_edge start, end;
    struct resolution resolution; /* the samples that all the selected series have */
};

/* What a range is found with. */
struct range_search {
    struct ledger_view view;
    const struct query *query;
    struct past_reader *past;
    struct period period; /* resolved: the query's, or an earlier one */
};

/* A failure says what history there is. */
int range_find(const struct range_search *search, const struct selection *selection,
               struct sample_range *range, struct ctr_error *error);

struct coverage range_coverage(const struct range_search *search, const struct sample_range *range);

/* Warns of each edge that is far from the time that was asked for. */
void range_warn_of_edges(const struct range_search *search, const struct sample_range *range,
                         struct ctr_snapshot *snapshot);

/*
 * The sample of a history's next line; 0 if that would be past the range's end, or be the present.
 */
int64_t range_next_sample(const struct sample_range *range, int64_t previous, int64_t step);

#endif
