/* The part of the ledger that a query covers, and its cells as they were at some sample. */
#ifndef COUNTD_QUERY_VIEW_H
#define COUNTD_QUERY_VIEW_H

#include "query/answer.h"
#include "store/frames.h"
#include "store/track.h"

struct program_view {
    const struct program *program;
    const struct sums *past; /* the context for cell_past() */
    struct {
        const struct series **items;
        size_t count, capacity;
    } series;
};

struct account_view {
    const struct account *account;
    struct {
        struct program_view *items;
        size_t count, capacity;
    } programs;
    struct sums past;
};

/* It holds while the ledger's generation stays the same. */
struct view {
    const struct ledger *ledger;
    const struct query *query;
    uint64_t generation;
    int64_t sample; /* 0 until it has been moved */
    struct account_view *accounts;
    size_t account_count;
};

void view_open(struct view *view, const struct ledger *ledger, const struct query *query);
bool view_covers(const struct view *view, const struct track *track);

/* The oldest sample at which all of it is known. */
int64_t view_oldest(const struct view *view);

/* The sample at which a window that ends now starts, as far as history reaches. */
int64_t view_window_start(const struct view *view, int64_t now, int64_t window);

/* To a sample from the oldest to the newest. */
void view_move(struct view *view, int64_t sample);
cell_reader cell_past;

void view_close(struct view *view);

#endif
