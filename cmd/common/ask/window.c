/* Keeps a moving window as a queue of slices. */
#include "common/ask/window.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

/* A window has this many slices, or fewer and longer ones if they would hold too many series. */
#define MOST_SLICES 60
#define FEWEST_SLICES 4
#define SERIES_BUDGET 100000

static bool has_counted(const struct ctr_series *series)
{
    return !is_gauge(series) && series->reading.value;
}

static void release_slice(struct window_slice *slice)
{
    ctr_snapshot_release(&slice->increase);
    ctr_snapshot_release(&slice->start);
}

/* Lengths are rounded to whole spans, so leeway is half of one. */
static bool is_full(const struct moving_window *window, const struct window_slice *slice,
                    int64_t leeway)
{
    size_t series = 1 + slice->increase.series_count + slice->start.series_count;
    int64_t slices = MAX(FEWEST_SLICES, MIN(MOST_SLICES, SERIES_BUDGET / series));

    return slice->increase.window + leeway >= window->length / slices;
}

/* The sum goes to a new snapshot, since merging in place never gives memory back. */
static void add_to_slice(struct window_slice *slice, const struct ctr_snapshot *increase)
{
    struct ctr_snapshot sum = {.window = slice->increase.window + increase->window};

    must_succeed(ctr_snapshot_copy(&slice->increase, increase, has_counted));
    slice->increase.mark_count = 0;
    must_succeed(ctr_snapshot_merge(&slice->increase, CTR_BY_PROGRAM));
    must_succeed(ctr_snapshot_copy(&sum, &slice->increase, has_counted));
    ctr_snapshot_release(&slice->increase);
    slice->increase = sum;
}

static int64_t time_covered(const struct moving_window *window)
{
    int64_t covered = 0;

    each_pointer(slice, window->slices)
        covered += slice->increase.window;
    return covered;
}

void moving_window_add(struct moving_window *window, const struct answer *answer)
{
    int64_t leeway = answer->increase.window / 2;
    size_t count = window->slices.count;

    if (!count || is_full(window, &window->slices.items[count - 1], leeway)) {
        APPEND(&window->slices, (struct window_slice){0});
        must_succeed(
            ctr_snapshot_copy(&window->slices.items[count].start, &answer->start, is_gauge));
    }
    struct window_slice *slices = window->slices.items;

    add_to_slice(&slices[window->slices.count - 1], &answer->increase);
    while (window->slices.count > 1 &&
           time_covered(window) - slices[0].increase.window + leeway >= window->length) {
        release_slice(&slices[0]);
        window->slices.count--;
        memmove(slices, slices + 1, window->slices.count * sizeof(*slices));
    }
}

void moving_window_widen(const struct moving_window *window, struct answer *answer)
{
    struct ctr_snapshot *increase = &answer->increase;

    assert(window->slices.count > 0);
    /* The newest slice has these already. Idle series stay, so that they show as 0. */
    ctr_each_series(series, increase)
        if (has_counted(series))
            series->origin = NULL;
    ctr_snapshot_drop(increase);
    each_pointer(slice, window->slices)
        must_succeed(ctr_snapshot_borrow(increase, &slice->increase));
    must_succeed(ctr_snapshot_merge(increase, CTR_BY_PROGRAM));
    increase->window = time_covered(window);
    increase->since = increase->time - increase->window;
    ctr_snapshot_release(&answer->start);
    must_succeed(ctr_snapshot_borrow(&answer->start, &window->slices.items[0].start));
}
