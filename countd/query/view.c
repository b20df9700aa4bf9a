/* Selects series, and works their past out from their present. */
#include "query/view.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "query/access.h"

#include <stdlib.h>

bool view_covers(const struct view *view, const struct track *track)
{
    return !view->query->request.arenas.count ||
           (track->bound && query_covers_lane(view->query, track->lane));
}

static bool covers_series(const struct view *view, const struct series *series)
{
    if (!ctr_filter_wants(&view->query->request.filter, &series->definition))
        return false;
    for (const struct track *track = series->tracks; track; track = track->next)
        if (view_covers(view, track))
            return true;
    return false;
}

static void add_program(const struct view *view, struct account_view *account,
                        const struct program *program)
{
    struct program_view selected = {program, &account->past};

    each_item(series, program->series)
        if (covers_series(view, series))
            APPEND(&selected.series, series);
    if (selected.series.count)
        APPEND(&account->programs, selected);
}

void view_open(struct view *view, const struct ledger *ledger, const struct query *query)
{
    *view = (struct view){ledger, query, ledger->generation};
    view->accounts = allocate(ledger->accounts.count, sizeof(*view->accounts));
    each_item(account, ledger->accounts) {
        struct account_view *selected = &view->accounts[view->account_count];

        selected->account = account;
        each_item(program, account->programs)
            if (query_covers_program(query, program))
                add_program(view, selected, program);
        view->account_count += selected->programs.count > 0;
    }
}

int64_t view_oldest(const struct view *view)
{
    int64_t oldest = timeline_oldest(&view->ledger->timeline);

    for (size_t i = 0; i < view->account_count; i++)
        if (account_oldest(view->accounts[i].account) > oldest)
            oldest = account_oldest(view->accounts[i].account);
    return oldest;
}

int64_t view_window_start(const struct view *view, int64_t now, int64_t window)
{
    int64_t start = timeline_window_start(&view->ledger->timeline, now, window);

    return start > view_oldest(view) ? start : view_oldest(view);
}

static int compare_cells(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

static void list_cells(const struct view *view, struct account_view *account)
{
    struct {
        uint32_t *items;
        size_t count, capacity;
    } cells = {0};

    each_item(program, account->programs)
        each_item(series, program.series)
            for (const struct track *track = series->tracks; track; track = track->next)
                if (view_covers(view, track))
                    each_item(part, track->parts)
                        APPEND(&cells, part.cell);
    if (cells.count)
        qsort(cells.items, cells.count, sizeof(*cells.items), compare_cells);
    account->past =
        (struct sums){cells.items, allocate(cells.count, sizeof(ctr_value)), cells.count};
}

static void go_back(struct account_view *view, int64_t sample)
{
    const struct account *account = view->account;
    const struct sums *past = &view->past;

    for (size_t i = 0; i < past->count; i++)
        past->values[i] = 0;
    frames_sum(&account->stream, sample, timeline_newest(&account->ledger->timeline), past);
    for (size_t i = 0; i < past->count; i++)
        past->values[i] =
            wrapping_subtract(account->cells.items[past->cells[i]].recorded, past->values[i]);
}

void view_move(struct view *view, int64_t sample)
{
    bool onward = view->sample >= view_oldest(view) && view->sample <= sample;

    for (size_t i = 0; i < view->account_count; i++) {
        struct account_view *account = &view->accounts[i];

        if (!view->sample)
            list_cells(view, account);
        if (onward)
            frames_sum(&account->account->stream, view->sample, sample, &account->past);
        else
            go_back(account, sample);
    }
    view->sample = sample;
}

ctr_value cell_past(const void *context, const struct cells *cells, uint32_t cell)
{
    const struct sums *past = context;
    const uint32_t *found = bsearch(&cell, past->cells, past->count, sizeof(cell), compare_cells);

    return past->values[found - past->cells];
}

void view_close(struct view *view)
{
    for (size_t i = 0; i < view->account_count; i++) {
        struct account_view *account = &view->accounts[i];

        each_item(program, account->programs)
            free(program.series.items);
        free(account->programs.items);
        free(account->past.cells);
        free(account->past.values);
    }
    free(view->accounts);
}
