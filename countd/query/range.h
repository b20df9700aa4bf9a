/*
 * From the times of a request to samples. An edge goes back to the sample at or before it,
 * whichever end of a range it is, so adjacent ranges add up exactly.
 */
#ifndef COUNTD_QUERY_RANGE_H
#define COUNTD_QUERY_RANGE_H

#include "query/selection.h"

struct range_edge {
    int64_t sample; /* or NOW */
    struct moment moment;
    int64_t asked; /* the time that the request gave for it, or 0 */
};

/* For totals the two edges are the same. */
struct sample_range {
    struct range_edge start, end;
    struct resolution resolution; /* the samples that all the selected series have */
    int64_t sealed;               /* the last sample that was in a block when that was found */
};

/* What a range is found with. */
struct range_search {
    const struct query *query;
    struct past_reader *past;
    struct moment now; /* when the arenas were last read */
    int64_t interval;
};

/* A failure says what history there is. The range is then the nearest that can be answered. */
int range_find(const struct range_search *search, const struct selection *selection,
               struct sample_range *range, struct ctr_error *error);

/* Whether range_find() is sure to succeed, as far as can be told without selecting series. */
bool range_is_surely_valid(const struct range_search *search, const struct ledger *ledger);

/* Warns of each edge that is far from the time that was asked for. */
void range_warn_of_edges(const struct range_search *search, const struct sample_range *range,
                         struct ctr_snapshot *snapshot);

/*
 * The sample of a history's next line; 0 if that would be past the range's end, or be the present.
 */
int64_t range_next_sample(const struct sample_range *range, int64_t previous, int64_t step);

#endif
