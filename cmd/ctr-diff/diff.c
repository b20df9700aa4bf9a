/* Makes the rows of a diff: of the series that were selected, and of those that limits checked. */
#include "ctr-diff/diff.h"

#include "common/base/clock.h"

#include <stdlib.h>
#include <string.h>

static void add_row(struct diff *diff, const struct change *change)
{
    if (diff->unchanged || diff->only_limits || has_changed(change) ||
        change->verdict > VERDICT_HELD)
        APPEND(&diff->changes, *change);
    if (change->before.run_count > 1 || change->after.run_count > 1)
        diff->has_runs = true;
}

static void show(struct diff *diff, const struct ctr_join *join, struct ctr_statistic statistic)
{
    struct change change =
        sides_measure(&diff->pool, &diff->sides, join->left, join->right, statistic);

    if (diff->sides.kind == SIDES_PAIRED)
        pair_runs(&diff->pool, &change);
    add_row(diff, &change);
}

/* Two ranges are compared to learn whether things got slower, which a count does not show. */
static void show_usual(struct diff *diff, const struct ctr_join *join)
{
    const struct ctr_series *series = paired_series(join);

    show(diff, join, (struct ctr_statistic){CTR_STAT_VALUE});
    if (diff->sides.kind == SIDES_RANGES && ctr_has_distribution(series->kind)) {
        show(diff, join, (struct ctr_statistic){CTR_STAT_QUANTILE, 500000});
        show(diff, join, (struct ctr_statistic){CTR_STAT_QUANTILE, 990000});
    }
}

/* Fewer processes than before is ordinary. Under a limit it has a message of its own. */
static void warn_of_mismatch(struct diff *diff, const struct ctr_join *join)
{
    const struct ctr_series *series = paired_series(join);
    enum mismatch mismatch = series_mismatch(&diff->sides, join->left, join->right);

    if (mismatch && (mismatch != MISMATCH_FEWER || diff->limits.count))
        must_succeed(ctr_snapshot_warn(&diff->sides.after, "%s %s", series->origin->program,
                                       mismatch_phrase(mismatch)));
}

static void show_selected(struct diff *diff)
{
    const struct ctr_selectors *selectors = &diff->selection.filter.selectors;
    struct ctr_join join = {&diff->sides.before, &diff->sides.after, ctr_program_row_compare};

    while (ctr_join_next(&join)) {
        const struct ctr_series *series = paired_series(&join);

        if (!selectors->count)
            show_usual(diff, &join);
        each_pointer(selector, *selectors)
            if (ctr_selector_matches(selector, series))
                show(diff, &join, selector->statistic);
        if (!selectors->count || ctr_selectors_match(selectors, series))
            warn_of_mismatch(diff, &join);
    }
}

static void warn_of_unmatched(struct diff *diff)
{
    struct sides *sides = &diff->sides;
    const struct ctr_selectors *selectors = &diff->selection.filter.selectors;
    struct text text = {0};

    each_pointer(selector, *selectors) {
        if (ctr_snapshot_has_match(&sides->before, selector) ||
            ctr_snapshot_has_match(&sides->after, selector))
            continue;
        text_clear(&text);
        text_add_no_match(&text, sides, selector);
        must_succeed(ctr_snapshot_warn(&sides->after, "'%s' %s", selector->text, text.data));
    }
    if (!sides->before.series_count && !sides->after.series_count && !selectors->count)
        must_succeed(ctr_snapshot_warn(&sides->after, "no series on either side"));
    text_release(&text);
}

/* At the ends of a range, AFTER's count is still a total, which is easily taken for the range's. */
static void warn_of_totals(struct diff *diff, const struct limit_result *result)
{
    const struct limit *limit = result->limit;

    if (diff->sides.kind != SIDES_ENDS || limit->on_change || !result->checks.count)
        return;
    const struct change *change = &result->checks.items[0].change;

    if (ctr_statistic_accumulates(change->statistic, change->series->kind) ||
        (change->series->is_derived &&
         !is_of_range_alone(&diff->sides, change->series, change->statistic)))
        must_succeed(ctr_snapshot_warn(&diff->sides.after,
                                       "%s'%s' is on the whole lifetime of %s: for the range "
                                       "alone, use ctr-check, or give the bound a sign",
                                       limit->place, limit->text, change->series->name));
}

/* By series, with a name's sums after its series. */
static int compare_subjects(const struct change *a, const struct change *b)
{
    int order = strcmp(a->series->origin->program, b->series->origin->program);

    if (!order)
        order = strcmp(a->series->name, b->series->name);
    if (!order)
        order = a->is_total - b->is_total;
    if (!order && !a->is_total)
        order = ctr_series_compare(a->series, b->series);
    return order;
}

/* For an array of pointers into one list, whose order breaks ties. */
static int by_subject(const void *left, const void *right)
{
    const struct change *a = *(const struct change *const *)left;
    const struct change *b = *(const struct change *const *)right;
    int order = compare_subjects(a, b);

    return order ? order : (a > b) - (a < b);
}

/* The row among the last ones that shows the same as another would, or NULL. */
static struct change *find_same_row(struct diff *diff, const struct change *change)
{
    for (size_t i = diff->changes.count; i > 0; i--) {
        struct change *row = &diff->changes.items[i - 1];

        if (compare_subjects(row, change) != 0)
            break;
        if (row->is_total && strcmp(row->name, change->name) == 0)
            return row;
        if (!row->is_total && ctr_statistic_equal(row->statistic, change->statistic))
            return row;
    }
    return NULL;
}

/* Selectors and limits may each have added the same row. One stays, with the worst verdict. */
static void merge_rows(struct diff *diff)
{
    struct change *added = diff->changes.items;
    size_t count = diff->changes.count;
    const struct change **sorted = allocate(count, sizeof(*sorted));

    for (size_t i = 0; i < count; i++)
        sorted[i] = &added[i];
    qsort(sorted, count, sizeof(*sorted), by_subject);
    memset(&diff->changes, 0, sizeof(diff->changes));
    for (size_t i = 0; i < count; i++) {
        struct change *same = find_same_row(diff, sorted[i]);

        if (!same)
            APPEND(&diff->changes, *sorted[i]);
        else if (sorted[i]->verdict > same->verdict)
            same->verdict = sorted[i]->verdict;
    }
    free(sorted);
    free(added);
}

/*
 * A copy of an arena has no time, but the marks that it already held are past too. JSON keeps times
 * only to the microsecond.
 */
static void find_marks(struct diff *diff)
{
    const struct ctr_snapshot *before = &diff->sides.before, *after = &diff->sides.after;
    int64_t since = before->time;

    if (before->mark_count && before->marks[before->mark_count - 1].time > since)
        since = before->marks[before->mark_count - 1].time;
    for (size_t i = 0; i < after->mark_count; i++)
        if (after->marks[i].time / MICROSECOND > since / MICROSECOND)
            APPEND(&diff->marks, after->marks[i]);
}

void diff_compare(struct diff *diff)
{
    if (!diff->only_limits)
        show_selected(diff);
    warn_of_unmatched(diff);
    each_pointer(limit, diff->limits)
        APPEND(&diff->results, judge_limit(&diff->pool, &diff->sides, limit));
    each_pointer(result, diff->results) {
        each_pointer(check, result->checks)
            add_row(diff, &check->change);
        if (result->verdict > diff->verdict)
            diff->verdict = result->verdict;
        warn_of_totals(diff, result);
    }
    if (diff->limits.count || diff->selection.filter.selectors.count)
        merge_rows(diff);
    if (diff->sides.kind == SIDES_RANGES)
        rank_changes(diff->changes.items, diff->changes.count);
    find_marks(diff);
}

bool diff_is_settled(const struct diff *diff)
{
    bool any_close = false;

    each_pointer(result, diff->results) {
        each_pointer(check, result->checks) {
            if (check->change.verdict == VERDICT_BROKEN && !check->is_close)
                return true;
            any_close |= check->is_close;
        }
    }
    return !any_close || diff->verdict == VERDICT_TROUBLE;
}

void diff_release(struct diff *diff)
{
    each_pointer(result, diff->results)
        limit_result_release(result);
    free(diff->results.items);
    free(diff->changes.items);
    free(diff->marks.items);
    ctr_pool_release(&diff->pool);
    ctr_filter_release(&diff->selection.filter);
    limits_release(&diff->limits);
    sides_release(&diff->sides);
}
