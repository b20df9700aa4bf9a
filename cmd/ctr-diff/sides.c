/* Groups and derives the series of the two sides, and measures a series across them. */
#include "ctr-diff/sides.h"

#include "common/ask/explain.h"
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
static bool is_derived_by(const struct ctr_series *series, const struct expression *expression)
{
    return series->is_derived && !strcmp(series->help, expression->text);
}

static void scale_derived(struct sides *sides, const struct expression *expression)
{
    long double ratio = (long double)sides->after.window / (long double)sides->before.window;
    long double factor = powl(ratio, power_of_length(expression->root, &sides->before));

    ctr_each_series(series, &sides->before) {
        if (factor == 1 || !is_derived_by(series, expression))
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
    if (sides->kind == SIDES_ENDS)
        shape(&sides->increase, request, &after_error);
    if (sides->before.window && sides->after.window)
        each_item(expression, request->expressions)
            scale_derived(sides, expression);
}

/* A timer that was fast for hours and is slow now still has a fine p99 over its lifetime. */
bool is_of_range_alone(const struct sides *sides, const struct ctr_series *series,
                       struct ctr_statistic statistic)
{
    if (sides->kind != SIDES_ENDS)
        return false;
    each_item(expression, sides->request->expressions)
        if (is_derived_by(series, expression))
            each_term(term, expression)
                if (describes_observations(term->selector.statistic))
                    return true;
    return describes_observations(statistic);
}

struct change sides_measure_sum(struct ctr_pool *pool, const struct sides *sides,
                                const struct ctr_series *before, const struct ctr_series *after,
                                struct ctr_statistic statistic)
{
    const struct ctr_series *series = after ? after : before;

    if (sides->kind == SIDES_RANGES && statistic.type == CTR_STAT_VALUE &&
        series->kind == CTR_KIND_GAUGE && !series->is_derived)
        statistic.type = CTR_STAT_MEAN;
    struct change change = measure_change(pool, before, after, statistic);

    if (sides->before.window && sides->after.window &&
        ctr_statistic_accumulates(statistic, series->kind))
        scale_before(pool, &change, sides->before.window, sides->after.window);
    return change;
}

bool has_program(const struct ctr_snapshot *side, const char *program)
{
    ctr_each_origin(origin, side)
        if (!strcmp(origin->program, program))
            return true;
    return false;
}

/* A range may leave out a series that did not rise in it, once the process that had it is gone. */
static const struct ctr_series *idle_like(struct ctr_pool *pool, const struct ctr_series *series)
{
    static const struct ctr_distribution nothing = {.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};
    struct ctr_series *idle = must(ctr_pool_copy(pool, series, sizeof(*series)));

    idle->reading = (struct ctr_reading){0, series->reading.distribution ? &nothing : NULL};
    idle->run_count = 0;
    return idle;
}

struct change sides_measure(struct ctr_pool *pool, const struct sides *sides,
                            const struct ctr_series *before, const struct ctr_series *after,
                            struct ctr_statistic statistic)
{
    if (after && is_of_range_alone(sides, after, statistic)) {
        const struct ctr_series *in_range = ctr_snapshot_find(&sides->increase, after);

        if (in_range)
            after = in_range;
        else if (after->kind != CTR_KIND_GAUGE)
            after = idle_like(pool, after);
        else if (before)
            after = NULL;
    } else if (!after && sides->before.window && sides->after.window &&
               before->kind != CTR_KIND_GAUGE &&
               has_program(&sides->after, before->origin->program)) {
        after = idle_like(pool, before);
    }
    return sides_measure_sum(pool, sides, before, after, statistic);
}

bool is_new_program(const struct sides *sides, const char *program)
{
    const struct ctr_filter *filter = &sides->request->filter;

    /* At the ends of a range, all that a new program has counted is known to be the range's. */
    if (sides->kind == SIDES_ENDS)
        return false;
    /* A history leaves out an old program too, if the filter has left it no series. */
    if (sides->kind == SIDES_RANGES &&
        (filter->labels.count || filter->excluded.count || filter->kinds))
        return false;
    return !has_program(&sides->before, program);
}

bool sides_share_program(const struct sides *sides)
{
    ctr_each_origin(origin, &sides->after)
        if (!is_new_program(sides, origin->program))
            return true;
    return false;
}

void text_add_no_match(struct text *text, const struct sides *sides,
                       const struct ctr_selector *selector)
{
    struct text hint = {0};

    explain_from_snapshot(&hint, &(struct request){.all = true}, selector,
                          sides->after.series_count ? &sides->after : &sides->before);
    text_add(text, "matches no series");
    if (hint.length)
        text_printf(text, ": %s", hint.data);
    text_release(&hint);
}

void sides_release(struct sides *sides)
{
    ctr_snapshot_release(&sides->before);
    ctr_snapshot_release(&sides->after);
    ctr_snapshot_release(&sides->increase);
    free(sides->mismatches.items);
    free(sides->uneven.items);
}
