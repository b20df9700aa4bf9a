/* Pairs the series of two snapshots, and makes each pair's rows and checks. */
#include "ctr-diff/diff.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/query/explain.h"
#include "snapshot/join.h"

#include <stdlib.h>
#include <string.h>

struct pair {
    const struct ctr_series *before, *after;
    const struct ctr_series *series; /* of either side */
    size_t first_row;
};

struct walk {
    struct diff *diff;
    bool *selector_used;
    const char *warned; /* the last program whose doubt was told */
};

static const char *const doubt_phrases[] = {
    [DOUBT_RESTARTED] = "has restarted, or lost a process, since BEFORE",
    [DOUBT_ENDED] = "has ended since BEFORE",
    [DOUBT_FEWER] = "has fewer processes or files in AFTER than in BEFORE",
};

/* The text of ctr-ls holds a distribution's count, and none of its buckets. */
static bool lacks_distribution(const struct ctr_series *series, struct ctr_statistic statistic)
{
    return series && statistic.type > CTR_STAT_COUNT &&
           series->reading.value != ctr_distribution_count(series->reading.distribution);
}

static void require_checkable(const struct diff *diff, const struct limit *limit,
                              const struct change *change, enum doubt_cause doubt)
{
    const struct ctr_series *series = change->series;

    /* What a missing benchmark would have counted could hide any rise in the others. */
    if (doubt && !(doubt == DOUBT_FEWER && diff->ignore_missing))
        die("%scannot check '%s': %s %s%s", limit->place, limit->text, series->origin->program,
            doubt_phrases[doubt], doubt == DOUBT_FEWER ? "; --ignore-missing allows that" : "");
    if (limit->unit == UNIT_TIME && !is_nanoseconds(change))
        die("%scannot check '%s': %s is not known to be a time: %s", limit->place, limit->text,
            series->name,
            series->kind == CTR_KIND_TIMER ? "name a statistic, such as :p99"
                                           : "write the bound as a plain number");
    if (lacks_distribution(change->after.series, change->statistic) ||
        (limit->on_change && lacks_distribution(change->before.series, change->statistic)))
        die("%scannot check '%s': only the count of %s was saved: use ctr-ls --json", limit->place,
            limit->text, series->name);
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

static void add_row(struct diff *diff, const struct pair *pair, const struct change *change)
{
    for (size_t i = pair->first_row; i < diff->changes.count; i++) {
        struct change *row = &diff->changes.items[i];

        if (ctr_statistic_equal(row->statistic, change->statistic)) {
            row->verdict = change->verdict > row->verdict ? change->verdict : row->verdict;
            return;
        }
    }
    if (diff->unchanged || has_changed(change) || change->verdict > VERDICT_HELD)
        APPEND(&diff->changes, *change);
    diff->has_runs |= change->before.run_count > 1 || change->after.run_count > 1;
}

static void show(struct diff *diff, const struct pair *pair, struct ctr_statistic statistic)
{
    struct change change = measure_change(&diff->pool, pair->before, pair->after, statistic);

    add_row(diff, pair, &change);
}

static bool show_selected(struct walk *walk, const struct pair *pair)
{
    const struct ctr_selectors *selectors = &walk->diff->selection.filter.selectors;
    bool selected = !selectors->count;

    if (selected)
        show(walk->diff, pair, (struct ctr_statistic){CTR_STAT_VALUE});
    for (size_t i = 0; i < selectors->count; i++) {
        if (!ctr_selector_matches(&selectors->items[i], pair->series))
            continue;
        show(walk->diff, pair, selectors->items[i].statistic);
        walk->selector_used[i] = selected = true;
    }
    return selected;
}

static bool apply_limit(struct diff *diff, struct checks *checks, const struct pair *pair,
                        enum doubt_cause doubt)
{
    const struct limit *limit = checks->limit;

    if (!ctr_selector_matches(&limit->selector, pair->series))
        return false;
    struct change change =
        measure_change(&diff->pool, pair->before, pair->after, limit->selector.statistic);

    require_checkable(diff, limit, &change, doubt);
    checks->matched++;
    if (can_pass_over(diff, limit, &change))
        return true;
    struct check check = check_limit(limit, &change);

    APPEND(checks, check);
    checks->verdicts[check.change.verdict]++;
    add_row(diff, pair, &check.change);
    return true;
}

static void compare_pair(struct walk *walk, const struct pair *pair)
{
    struct diff *diff = walk->diff;
    const char *program = pair->series->origin->program;
    enum doubt_cause doubt = doubt_series(&diff->sides, pair->before, pair->after);
    bool selected = show_selected(walk, pair), limited = false;

    for (size_t i = 0; i < diff->limits.count; i++)
        limited |= apply_limit(diff, &diff->checks[i], pair, doubt);
    if (!doubt || !(limited || (selected && doubt != DOUBT_FEWER)) ||
        (walk->warned && !strcmp(walk->warned, program)))
        return;
    warning("%s %s", program, doubt_phrases[doubt]);
    walk->warned = program;
}

static void compare_series(struct walk *walk)
{
    const struct sides *sides = &walk->diff->sides;
    struct ctr_join join = {&sides->before, &sides->after, ctr_program_row_compare};

    while (ctr_join_next(&join)) {
        struct pair pair = {join.left, join.right, join.right ? join.right : join.left,
                            walk->diff->changes.count};

        compare_pair(walk, &pair);
    }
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
    bool idle = false;

    for (size_t i = 0; i < diff->limits.count; i++) {
        const struct checks *checks = &diff->checks[i];
        const struct limit *limit = checks->limit;

        if (checks->count)
            continue;
        if (checks->matched)
            warning("%s'%s' checks nothing: what it matches is missing, or has no such value",
                    limit->place, limit->text);
        else
            warn_of_no_match(&diff->sides, limit->place, limit->text, &limit->selector);
        idle = true;
    }
    if (idle)
        exit(EXIT_TROUBLE);
}

static void warn_of_unused(const struct walk *walk)
{
    const struct ctr_selectors *selectors = &walk->diff->selection.filter.selectors;

    for (size_t i = 0; i < selectors->count; i++)
        if (!walk->selector_used[i])
            warn_of_no_match(&walk->diff->sides, "", selectors->items[i].text,
                             &selectors->items[i]);
}

/* A copy of an arena has no time, but what it already held is past too. */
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
    struct walk walk = {diff, allocate(diff->selection.filter.selectors.count, sizeof(bool))};

    diff->checks = allocate(diff->limits.count, sizeof(*diff->checks));
    for (size_t i = 0; i < diff->limits.count; i++)
        diff->checks[i].limit = &diff->limits.items[i];
    compare_series(&walk);
    warn_of_unused(&walk);
    free(walk.selector_used);
    require_checks(diff);
    if (!diff->sides.before.series_count && !diff->sides.after.series_count &&
        !diff->selection.filter.selectors.count)
        warning("no series on either side");
    find_marks(diff);
}

enum verdict worst_verdict(const struct checks *checks)
{
    enum verdict verdict = VERDICT_BROKEN;

    while (verdict && !checks->verdicts[verdict])
        verdict--;
    return verdict;
}

void diff_release(struct diff *diff)
{
    for (size_t i = 0; i < diff->limits.count; i++)
        free(diff->checks[i].items);
    free(diff->checks);
    free(diff->changes.items);
    free(diff->marks.items);
    ctr_pool_release(&diff->pool);
    ctr_filter_release(&diff->selection.filter);
    limits_release(&diff->limits);
    sides_release(&diff->sides);
}
