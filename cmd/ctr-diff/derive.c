/* Applies --by and -x to the two sides, so that a derived series compares as a counted one does. */
#include "ctr-diff/sides.h"

#include "common/ask/shape.h"
#include "common/base/message.h"
#include "snapshot/copy.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int shape(struct ctr_snapshot *snapshot, const struct request *request,
                 struct ctr_error *error)
{
    struct answer answer = {.present = *snapshot};
    int result = answer_shape(&answer, request, error);

    if (answer.lacking)
        result = ctr_fail(error, ENOENT, "%s", answer.lacking);
    *snapshot = answer.present;
    answer.present = (struct ctr_snapshot){0};
    answer_release(&answer);
    return result;
}

/* A side as it was before it was shaped. A borrowed snapshot lacks its series' runs. */
struct unshaped {
    struct ctr_snapshot borrowed;
    LIST(struct ctr_series) series; /* in the same order */
};

/* Fills an empty snapshot with what one run of a side gives. It borrows from that side. */
static void shape_run(struct ctr_snapshot *run, const struct unshaped *side, unsigned number,
                      const struct request *request)
{
    struct ctr_error ignored; /* what this run lacks has no value in it */

    must_succeed(ctr_snapshot_borrow(run, &side->borrowed));
    for (size_t i = 0; i < run->series_count; i++) {
        if (number >= side->series.items[i].run_count)
            continue;
        const struct ctr_reading *reading = reading_in_run(&side->series.items[i], number);

        if (reading)
            run->series[i].reading = *reading;
        else
            run->series[i].origin = NULL;
    }
    ctr_snapshot_drop(run);
    shape(run, request, &ignored);
}

/* A ratio of medians would hide both the noise, and errors that only a few runs had. */
static void derive_runs(struct ctr_snapshot *side, const struct unshaped *unshaped,
                        const struct request *request)
{
    static const struct ctr_level was_set = {.set_at = 1};
    unsigned count = 0;

    each_pointer(series, unshaped->series)
        count = MAX(count, series->run_count);
    for (unsigned i = 0; i < count; i++) {
        struct ctr_snapshot run = {0};

        shape_run(&run, unshaped, i, request);
        ctr_each_series(series, side) {
            if (!series->is_derived)
                continue;
            if (i == 0)
                series->runs = must(ctr_pool_alloc(&side->pool, count * sizeof(*series->runs)));
            const struct ctr_series *found = ctr_snapshot_find(&run, series);
            struct ctr_reading *reading = (struct ctr_reading *)&series->runs[i];

            *reading = (struct ctr_reading){0};
            if (found)
                *reading = (struct ctr_reading){found->reading.value, .level = &was_set};
            series->run_count = count;
        }
        ctr_snapshot_release(&run);
    }
}

static int shape_side(struct ctr_snapshot *side, const struct request *request,
                      struct ctr_error *error)
{
    struct unshaped unshaped = {0};

    if (request->expressions.count) {
        must_succeed(ctr_snapshot_borrow(&unshaped.borrowed, side));
        ctr_each_series(series, side)
            APPEND(&unshaped.series, *series);
    }
    int result = shape(side, request, error);

    derive_runs(side, &unshaped, request);
    ctr_snapshot_release(&unshaped.borrowed);
    free(unshaped.series.items);
    return result;
}

/* The power of a range's length by which a value grows: 1 for a count, and 0 for a ratio of two. */
static int power_of_length(const struct expression_node *node, const struct ctr_snapshot *side)
{
    if (node->type == NODE_SELECTOR)
        ctr_each_series(series, side)
            if (ctr_selector_matches(&node->selector, series))
                return ctr_statistic_accumulates(node->selector.statistic, series->kind);
    if (!node->left || !node->right)
        return 0;
    int left = power_of_length(node->left, side), right = power_of_length(node->right, side);

    if (node->type == NODE_MULTIPLY)
        return left + right;
    return node->type == NODE_DIVIDE ? left - right : MAX(left, right);
}

/* A derived series has its expression as its help. */
static void scale_derived(struct sides *sides, const struct expression *expression)
{
    long double ratio = (long double)sides->after.window / (long double)sides->before.window;
    long double factor = powl(ratio, power_of_length(expression->root, &sides->before));

    ctr_each_series(series, &sides->before) {
        if (!series->is_derived || factor == 1 || strcmp(series->help, expression->text) != 0)
            continue;
        long double scaled = roundl((long double)series->reading.value * factor);

        if (fabsl(scaled) < (long double)CTR_VALUE_MAX)
            series->reading.value = (ctr_value)scaled;
    }
}

void sides_shape(struct sides *sides)
{
    const struct request *request = sides->request;
    struct ctr_error before_error, after_error;

    if (!request->by.count && !request->expressions.count)
        return;
    int before = shape_side(&sides->before, request, &before_error);
    int after = shape_side(&sides->after, request, &after_error);

    /* If one side alone lacks what an expression needs, its series appears or vanishes. */
    if (before && (after || before != -ENOENT))
        die("%s", before_error.text);
    if (after && after != -ENOENT)
        die("%s", after_error.text);
    if (sides->before.window && sides->after.window)
        each_item(expression, request->expressions)
            scale_derived(sides, expression);
}
