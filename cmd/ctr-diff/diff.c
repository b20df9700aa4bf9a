/* Pairs the series of two snapshots, and makes each pair's rows and checks. */
#include "ctr-diff/diff.h"

#include "common/ask/explain.h"
#include "common/base/clock.h"
#include "common/base/message.h"
#include "ctr-diff/total.h"
#include "snapshot/join.h"

#include <stdlib.h>
#include <string.h>

/* Where the walk through the two sides has come to. */
struct comparison {
    struct diff *diff;
    const struct ctr_series *before, *after; /* one may be NULL */
    const struct ctr_series *series;         /* either of them */
    enum mismatch mismatch;
    size_t first_row; /* the rows from here on are of this series */

    total_parts *parts;         /* for each limit: those of the total that it is adding up */
    bool *selector_used;        /* for each selector of the selection */
    const char *warned_program; /* the last whose mismatch was warned of */
};

/* The text of ctr-ls holds a distribution's count, and none of its buckets. */
static bool lacks_distribution(const struct ctr_series *series, struct ctr_statistic statistic)
{
    return series && series->reading.distribution && statistic.type > CTR_STAT_COUNT &&
           series->reading.value != ctr_distribution_count(series->reading.distribution);
}

static void require_checkable(const struct diff *diff, const struct limit *limit,
                              const struct change *change, enum mismatch mismatch)
{
    const struct ctr_series *series = change->series;

    /* What a missing benchmark would have counted could hide any rise in the others. */
    if (mismatch && !(mismatch == MISMATCH_FEWER && diff->ignore_missing))
        die("%scannot check '%s': %s %s%s", limit->place, limit->text, series->origin->program,
            mismatch_phrase(mismatch),
            mismatch == MISMATCH_FEWER ? "; --ignore-missing allows that" : "");
    if (limit->bound.unit == AMOUNT_TIME && !holds_nanoseconds(change->statistic, series))
        die("%scannot check '%s': %s is not known to be a time: %s", limit->place, limit->text,
            series->name,
            series->kind == CTR_KIND_TIMER ? "name a statistic, such as :p99"
                                           : "write the bound as a plain number");
    /* In much of the world, 1.000 is a thousand. */
    if (limit->has_decimals && !change->is_decimal)
        die("%scannot check '%s': %s has no decimals: write a whole number with no separators",
            limit->place, limit->text, series->name);
    if (lacks_distribution(change->after.series, change->statistic) ||
        (limit->on_change && lacks_distribution(change->before.series, change->statistic)))
        die("%scannot check '%s': only the count of %s was saved: use ctr-ls --json", limit->place,
            limit->text, series->name);
}

/* Whether a limit on the totals at a span's ends rests on what was counted before the span, too. */
static bool looks_before_span(const struct limit *limit, const struct change *change)
{
    enum ctr_statistic_type type = change->statistic.type;

    if (change->series->kind == CTR_KIND_GAUGE || type == CTR_STAT_LAST || type == CTR_STAT_OPEN)
        return false;
    return !limit->on_change || !is_additive(change);
}

static bool can_pass_over(const struct diff *diff, const struct limit *limit,
                          const struct change *change)
{
    if (diff->ignore_missing &&
        (!change->after.run_count || (limit->on_change && !change->before.run_count)))
        return true;
    /* An idle timer has no p99 to hold against anything. */
    return change->after.series && !change->after.run_count && !change->before.run_count;
}

static bool is_same_row(const struct change *a, const struct change *b)
{
    if (a->is_total || b->is_total)
        return a->is_total == b->is_total && strcmp(a->name, b->name) == 0;
    return ctr_statistic_equal(a->statistic, b->statistic);
}

/* If one of the rows from first_row on already shows the change, that takes the worse verdict. */
static void add_row(struct diff *diff, size_t first_row, const struct change *change)
{
    for (size_t i = first_row; i < diff->changes.count; i++) {
        struct change *row = &diff->changes.items[i];

        if (!is_same_row(row, change))
            continue;
        if (change->verdict > row->verdict)
            row->verdict = change->verdict;
        return;
    }
    if (diff->unchanged || has_changed(change) || change->verdict > VERDICT_HELD)
        APPEND(&diff->changes, *change);
    if (change->before.run_count > 1 || change->after.run_count > 1)
        diff->has_runs = true;
}

static void show(const struct comparison *at, struct ctr_statistic statistic)
{
    struct diff *diff = at->diff;
    struct change change = measure_change(&diff->pool, at->before, at->after, statistic);

    if (diff->sides.paired)
        pair_runs(&diff->pool, &change);
    add_row(diff, at->first_row, &change);
}

/* Returns whether the selection wants the series. */
static bool show_selected(struct comparison *at)
{
    const struct ctr_selectors *selectors = &at->diff->selection.filter.selectors;
    bool selected = !selectors->count;

    if (selected)
        show(at, (struct ctr_statistic){CTR_STAT_VALUE});
    for (size_t i = 0; i < selectors->count; i++) {
        if (!ctr_selector_matches(&selectors->items[i], at->series))
            continue;
        show(at, selectors->items[i].statistic);
        at->selector_used[i] = true;
        selected = true;
    }
    return selected;
}

/* Returns the new check, or NULL if the change is passed over. */
static struct limit_check *add_check(struct diff *diff, struct limit_result *result,
                                     size_t first_row, struct change change)
{
    const struct limit *limit = result->limit;

    if (can_pass_over(diff, limit, &change))
        return NULL;
    /* A bare bound is on AFTER's own median, whichever run that was paired with. */
    if (diff->sides.paired && limit->on_change)
        pair_runs(&diff->pool, &change);
    struct limit_check check = check_limit(limit, &change);

    APPEND(&result->checks, check);
    result->verdicts[check.change.verdict]++;
    add_row(diff, first_row, &check.change);
    return &result->checks.items[result->checks.count - 1];
}

/* Returns whether the limit matches the series. */
static bool apply_limit(struct comparison *at, struct limit_result *result, total_parts *parts)
{
    struct diff *diff = at->diff;
    const struct limit *limit = result->limit;

    if (!ctr_selector_matches(&limit->selector, at->series))
        return false;
    struct change change =
        measure_change(&diff->pool, at->before, at->after, limit->selector.statistic);

    require_checkable(diff, limit, &change, at->mismatch);
    result->matched++;
    if (limit->on_total)
        APPEND(parts, change);
    else
        add_check(diff, result, at->first_row, change);
    return true;
}

/* Checks the totals that have been gathered, once their program and name have no more series. */
static void check_totals(struct comparison *at)
{
    struct diff *diff = at->diff;
    size_t first_row = diff->changes.count;

    for (size_t i = 0; i < diff->results.count; i++) {
        struct limit_result *result = &diff->results.items[i];
        total_parts *parts = &at->parts[i];

        if (!parts->count)
            continue;
        struct change total = add_up_parts(&diff->pool, result->limit, parts);
        struct limit_check *check = add_check(diff, result, first_row, total);

        if (check && check->excess)
            check->causes =
                find_causes(&diff->pool, &diff->sides, &check->change, check->excess > 0, parts);
        parts->count = 0;
    }
}

static void compare_series(struct comparison *at)
{
    struct diff *diff = at->diff;
    const char *program = at->series->origin->program;

    at->first_row = diff->changes.count;
    at->mismatch = series_mismatch(&diff->sides.compatibility, at->before, at->after);
    /* Fewer processes than before is ordinary, and is worth a warning only under a limit. */
    bool matters = show_selected(at) && at->mismatch != MISMATCH_FEWER;

    for (size_t i = 0; i < diff->results.count; i++)
        if (apply_limit(at, &diff->results.items[i], &at->parts[i]))
            matters = true;
    if (!at->mismatch || !matters)
        return;
    if (!at->warned_program || strcmp(at->warned_program, program) != 0)
        warning("%s %s", program, mismatch_phrase(at->mismatch));
    at->warned_program = program;
}

static bool same_program_and_name(const struct ctr_series *a, const struct ctr_series *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->origin->program, b->origin->program) == 0;
}

static void compare_sides(struct comparison *at)
{
    const struct sides *sides = &at->diff->sides;
    struct ctr_join join = {&sides->before, &sides->after, ctr_program_row_compare};

    while (ctr_join_next(&join)) {
        const struct ctr_series *series = join.right ? join.right : join.left;

        if (at->series && !same_program_and_name(at->series, series))
            check_totals(at);
        at->before = join.left;
        at->after = join.right;
        at->series = series;
        compare_series(at);
    }
    check_totals(at);
}

/* Says that a selector matches nothing, after a prefix, and what it might have meant. */
static void warn_of_no_match(const struct sides *sides, const char *place, const char *text,
                             const struct ctr_selector *selector)
{
    struct text hint = {0};

    explain_from_snapshot(&hint, &(struct request){.all = true}, selector,
                          sides->after.series_count ? &sides->after : &sides->before);
    warning("%s'%s' matches no series%s%s", place, text, hint.length ? ": " : "",
            hint.length ? hint.data : "");
    text_release(&hint);
}

/* Names every limit that checked nothing, so that one run shows all of a file's mistakes. */
static void require_checks(const struct diff *diff)
{
    bool any_idle = false;

    each_pointer(result, diff->results) {
        const struct limit *limit = result->limit;

        if (result->checks.count)
            continue;
        if (result->matched)
            warning("%s'%s' checks nothing: what it matches is missing, or has no such value",
                    limit->place, limit->text);
        else
            warn_of_no_match(&diff->sides, limit->place, limit->text, &limit->selector);
        any_idle = true;
    }
    if (any_idle)
        exit(EXIT_TROUBLE);
}

static void warn_of_unused(const struct comparison *at)
{
    const struct ctr_selectors *selectors = &at->diff->selection.filter.selectors;

    for (size_t i = 0; i < selectors->count; i++)
        if (!at->selector_used[i])
            warn_of_no_match(&at->diff->sides, "", selectors->items[i].text, &selectors->items[i]);
}

/* A timer that was fast for hours and is slow now still has a fine p99, which would pass. */
static void warn_of_lifetimes(const struct limit_result *result)
{
    each_pointer(check, result->checks) {
        if (!looks_before_span(result->limit, &check->change))
            continue;
        warning("%s'%s' is on the whole lifetime of %s, not just the window: for that, use "
                "ctr-check -w",
                result->limit->place, result->limit->text, check->change.series->name);
        return;
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct limit_check *a = *(const struct limit_check *const *)left;
    const struct limit_check *b = *(const struct limit_check *const *)right;

    if (a->change.verdict != b->change.verdict)
        return a->change.verdict > b->change.verdict ? -1 : 1;
    if (magnitude_of(a->excess) != magnitude_of(b->excess))
        return magnitude_of(a->excess) > magnitude_of(b->excess) ? -1 : 1;
    return (a > b) - (a < b);
}

static void rank_breaches(struct limit_result *result)
{
    each_pointer(check, result->checks)
        if (check->change.verdict != VERDICT_HELD)
            APPEND(&result->breaches, check);
    if (result->breaches.count)
        qsort(result->breaches.items, result->breaches.count, sizeof(*result->breaches.items),
              worst_first);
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
    size_t selector_count = diff->selection.filter.selectors.count;
    struct comparison at = {
        .diff = diff,
        .parts = allocate(diff->limits.count, sizeof(*at.parts)),
        .selector_used = allocate(selector_count, sizeof(*at.selector_used)),
    };

    each_pointer(limit, diff->limits)
        APPEND(&diff->results, (struct limit_result){limit});
    compare_sides(&at);
    warn_of_unused(&at);
    for (size_t i = 0; i < diff->limits.count; i++)
        free(at.parts[i].items);
    free(at.parts);
    free(at.selector_used);

    require_checks(diff);
    each_pointer(result, diff->results) {
        rank_breaches(result);
        if (diff->sides.of_span)
            warn_of_lifetimes(result);
    }
    if (!diff->sides.before.series_count && !diff->sides.after.series_count && !selector_count)
        warning("no series on either side");
    find_marks(diff);
}

enum verdict worst_verdict(const struct limit_result *result)
{
    enum verdict verdict = VERDICT_BROKEN;

    while (verdict && !result->verdicts[verdict])
        verdict--;
    return verdict;
}

void diff_release(struct diff *diff)
{
    each_pointer(result, diff->results) {
        free(result->checks.items);
        free(result->breaches.items);
    }
    free(diff->results.items);
    free(diff->changes.items);
    free(diff->marks.items);
    ctr_pool_release(&diff->pool);
    ctr_filter_release(&diff->selection.filter);
    limits_release(&diff->limits);
    sides_release(&diff->sides);
}
