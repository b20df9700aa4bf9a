/* Makes a limit's checks, a series or a sum at a time, and refuses what cannot be checked. */
#include "ctr-diff/judge.h"

#include "common/base/numbers.h"
#include "common/request/evidence.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct judge {
    struct ctr_pool *pool;
    const struct sides *sides;
    const struct limit *limit;

    struct limit_result result;
    total_parts parts; /* of the sum that is being added up */
    bool matched, matched_derived;
    const char *builds_seen; /* the last program whose builds were looked at */
};

/* Only the first cause of trouble is kept. */
__attribute__((format(printf, 2, 3))) static void cannot_check(struct judge *judge,
                                                               const char *format, ...)
{
    va_list arguments;
    char *cause;

    if (judge->result.trouble)
        return;
    va_start(arguments, format);
    must_succeed(vasprintf(&cause, format, arguments) < 0);
    va_end(arguments);
    judge->result.trouble = pool_printf(judge->pool, "%scannot check '%s': %s", judge->limit->place,
                                        judge->limit->text, cause);
    free(cause);
}

static bool has_range(const struct sides *sides)
{
    return sides->kind == SIDES_ENDS || sides->after.window;
}

static bool is_written_in(const struct limit *limit, enum amount_unit unit)
{
    return limit->bound.unit == unit || limit->floor.unit == unit;
}

/* Whether the limit is written in a way that suits the series. */
static void require_same_unit(struct judge *judge, const struct change *change)
{
    const struct ctr_series *series = change->series;
    enum unit unit = statistic_unit(change->statistic, series);

    if (is_written_in(judge->limit, AMOUNT_SIZE) && unit == UNIT_NANOSECONDS)
        cannot_check(judge, "%s is a time, and not a size: write a bound such as 2ms",
                     series->name);
    if (is_written_in(judge->limit, AMOUNT_TIME) && unit != UNIT_NANOSECONDS)
        cannot_check(judge, "%s is not known to be a time: %s", series->name,
                     series->kind == CTR_KIND_TIMER ? "name a statistic, such as :p99"
                                                    : "write the bound as a plain number");
    /* In much of the world, 1.000 is a thousand. */
    if (judge->limit->has_decimals && !change->is_decimal)
        cannot_check(judge, "%s has no decimals: write a whole number with no separators",
                     series->name);
}

/* Where a side has observations, or has had runs, the limit's number must be there for each. */
static void require_numbers(struct judge *judge, const struct change *change,
                            const struct side_values *side)
{
    const struct ctr_series *series = side->series;

    if (!series)
        return;
    const struct ctr_distribution *distribution = series->reading.distribution;
    bool describes = distribution && change->statistic.type > CTR_STAT_COUNT;

    /* The text of ctr-ls holds a distribution's count, and none of its buckets. */
    if (describes && series->reading.value != ctr_distribution_count(distribution))
        cannot_check(judge, "only the count of %s was saved: use ctr-ls --json", series->name);
    else if (distribution && distribution->hung > 0 && side == &change->after &&
             describes_observations(change->statistic))
        cannot_check(judge, "spans of %s are hung, and how long they take is not known yet",
                     series->name);
    else if (describes && !side->run_count && series->reading.value)
        cannot_check(judge, "%s has observations, but that statistic of them is not known",
                     series->name);
    if (series->is_value && side->run_count && side->run_count < count_runs(series) &&
        !judge->sides->ignore_missing)
        cannot_check(judge, "%s has a value in only %u of %u runs; --ignore-missing allows that",
                     series->name, side->run_count, count_runs(series));
}

static void require_comparable(struct judge *judge, const struct change *change)
{
    const char *program = change->series->origin->program;
    enum mismatch mismatch =
        series_mismatch(judge->sides, change->before.series, change->after.series);

    /* What a missing benchmark would have counted could hide any rise in the others. */
    if (mismatch == MISMATCH_FEWER && !judge->sides->ignore_missing)
        cannot_check(judge, "%s %s; --ignore-missing allows that", program,
                     mismatch_phrase(mismatch));
    if (mismatch && mismatch != MISMATCH_FEWER)
        cannot_check(judge, "%s %s", program, mismatch_phrase(mismatch));
    if (is_on_every_run(judge->limit) && has_uneven_runs(judge->sides, program))
        cannot_check(judge,
                     "it must hold in every run, but the files of %s have different numbers of "
                     "runs: save them all with the same -r",
                     program);
}

static void require_sound_builds(struct judge *judge, const struct ctr_series *series)
{
    const char *program = series->origin->program;

    if (strcmp(series->name, "calls.blocks") != 0 ||
        (judge->builds_seen && strcmp(judge->builds_seen, program) == 0))
        return;
    char *fault = fault_in_builds(judge->sides, program, judge->limit->on_change);

    if (fault)
        cannot_check(judge, "%s", fault);
    free(fault);
    judge->builds_seen = program;
}

static bool can_pass_over(const struct judge *judge, const struct change *change)
{
    bool had_number = change->before.run_count, has_number = change->after.run_count;

    if (judge->sides->ignore_missing && (!has_number || (judge->limit->on_change && !had_number)))
        return true;
    if (!change->after.series || !change->after.series->reading.distribution)
        return change->after.series && !has_number && !had_number;
    /* An idle timer has no p99 to hold against anything. In a range of time, idling is usual. */
    return !has_number && (!had_number || has_range(judge->sides));
}

/* Returns the new check, or NULL if the change is passed over. */
static struct limit_check *add_check(struct judge *judge, struct change change)
{
    struct limit_result *result = &judge->result;
    const struct limit *limit = judge->limit;
    struct limit_check check = {.change = change, .p = NAN};

    if (limit->on_change && is_new_program(judge->sides, change.series->origin->program)) {
        check.change.verdict = VERDICT_NEW;
    } else if (can_pass_over(judge, &change)) {
        return NULL;
    } else {
        /* A bare bound is on AFTER's own median, whichever run that was paired with. */
        if (judge->sides->kind == SIDES_PAIRED && limit->on_change)
            pair_runs(judge->pool, &change);
        check = check_limit(limit, &change);
    }
    APPEND(&result->checks, check);
    return &result->checks.items[result->checks.count - 1];
}

/* One side's sum so far. Its series is NULL until that side has had a part. */
struct running_sum {
    struct ctr_series *series;
    struct ctr_reading *runs;
};

/* Runs are added run by run, or dropped if their numbers differ. */
static void add_to_sum(struct ctr_pool *pool, struct running_sum *sum,
                       const struct ctr_series *part)
{
    static const char *const no_labels[] = {NULL};

    if (!part)
        return;
    if (!sum->series) {
        sum->series = must(ctr_pool_copy(pool, part, sizeof(*part)));
        sum->series->labels = no_labels;
        if (part->run_count)
            sum->runs =
                must(ctr_pool_copy(pool, part->runs, part->run_count * sizeof(*part->runs)));
        sum->series->runs = sum->runs;
        return;
    }
    must_succeed(ctr_reading_add(pool, &sum->series->reading, &part->reading));
    if (sum->series->run_count != part->run_count)
        sum->series->run_count = 0;
    for (unsigned i = 0; i < sum->series->run_count; i++)
        must_succeed(ctr_reading_add(pool, &sum->runs[i], &part->runs[i]));
}

/* The limit's own words, with the series' name in place of its glob: sum(a.b{c="d"}:max). */
static const char *name_total(struct ctr_pool *pool, const struct limit *limit, const char *name)
{
    const char *selector = limit->selector.text;

    return pool_printf(pool, "sum(%s%s)", name, selector + strcspn(selector, "{:"));
}

static bool is_value(const struct side_values *side)
{
    return side->series && side->series->is_value;
}

/* Checks the sum of the parts that have been gathered, and starts afresh. */
static void check_sum(struct judge *judge)
{
    const struct ctr_series *first = judge->parts.items[0].series;
    struct running_sum before = {0}, after = {0};

    each_pointer(part, judge->parts) {
        if (is_value(&part->before) || is_value(&part->after))
            cannot_check(judge, "%s is a value, and those are never added up", first->name);
        if (part->series->kind != first->kind)
            cannot_check(judge, "%s is both a %s and a %s", first->name, ctr_kind_name(first->kind),
                         ctr_kind_name(part->series->kind));
        if (judge->result.trouble)
            return;
        add_to_sum(judge->pool, &before, part->before.series);
        add_to_sum(judge->pool, &after, part->after.series);
    }
    struct change total = sides_measure_sum(judge->pool, judge->sides, before.series, after.series,
                                            judge->limit->selector.statistic);

    total.is_total = true;
    total.name = name_total(judge->pool, judge->limit, first->name);
    struct limit_check *check = add_check(judge, total);

    if (check && check->excess)
        check->causes = find_causes(judge->pool, judge->sides, &check->change, check->excess > 0,
                                    &judge->parts);
    judge->parts.count = 0;
}

static bool same_program_and_name(const struct ctr_series *a, const struct ctr_series *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->origin->program, b->origin->program) == 0;
}

static void check_matches(struct judge *judge)
{
    const struct limit *limit = judge->limit;
    struct ctr_join join = {&judge->sides->before, &judge->sides->after, ctr_program_row_compare};

    while (!judge->result.trouble && ctr_join_next(&join)) {
        const struct ctr_series *series = paired_series(&join);

        if (!ctr_selector_matches(&limit->selector, series))
            continue;
        if (judge->parts.count && !same_program_and_name(judge->parts.items[0].series, series))
            check_sum(judge);
        struct change change = sides_measure(judge->pool, judge->sides, join.left, join.right,
                                             limit->selector.statistic);

        judge->matched = true;
        judge->matched_derived |= series->is_derived;
        require_comparable(judge, &change);
        require_sound_builds(judge, series);
        require_same_unit(judge, &change);
        require_numbers(judge, &change, &change.after);
        if (limit->on_change)
            require_numbers(judge, &change, &change.before);
        if (limit->on_total)
            APPEND(&judge->parts, change);
        else
            add_check(judge, change);
    }
    if (judge->parts.count)
        check_sum(judge);
}

/* At the ends of a range, the evidence is what lies between them. */
static void require_evidence(struct judge *judge, const struct ctr_selector *selector,
                             bool of_whole_range)
{
    const struct sides *sides = judge->sides;
    struct text missing = {0};
    struct grounds grounds = {
        .request = sides->request,
        .snapshot = sides->kind == SIDES_ENDS ? &sides->increase : &sides->after,
        .coverage = of_whole_range ? &sides->after_coverage : NULL,
        .selector = selector,
        .labels_apart = selector == &judge->limit->selector && !judge->limit->on_total,
        .allow_failure = sides->allow_failure,
    };

    if (!evidence_is_complete(&grounds, &missing))
        cannot_check(judge, "AFTER: %s", missing.data);
    text_clear(&missing);
    grounds.snapshot = &sides->before;
    grounds.coverage =
        of_whole_range && sides->kind == SIDES_RANGES ? &sides->before_coverage : NULL;
    if (sides->kind != SIDES_ENDS && !evidence_is_complete(&grounds, &missing))
        cannot_check(judge, "BEFORE: %s", missing.data);
    text_release(&missing);
}

static void require_whole_range(struct judge *judge)
{
    const struct coverage *range = &judge->sides->after_coverage;
    int64_t wanted = judge->sides->before_coverage.asked; /* AFTER's stops at the present */
    struct ctr_selector selector = judge->limit->selector;
    char length[NUMBER_SIZE], asked[NUMBER_SIZE];

    if (judge->sides->kind != SIDES_RANGES) {
        require_evidence(judge, &selector, true);
        return;
    }
    /* A gauge is compared by its mean. */
    if (selector.statistic.type == CTR_STAT_VALUE)
        selector.statistic.type = CTR_STAT_MEAN;
    selector.gauge_extremes = true;
    require_evidence(judge, &selector, true);
    if (range->length < wanted - wanted / 10)
        cannot_check(judge, "AFTER has only %s of the %s asked for: wait, or ask for less with -w",
                     format_duration(length, (double)range->length),
                     format_duration(asked, (double)wanted));
}

static void require_programs(struct judge *judge)
{
    struct text missing = {0};

    if (!has_every_program(judge->sides->request, &judge->sides->after, &missing))
        cannot_check(judge, "AFTER: %s", missing.data);
    text_release(&missing);
}

static void require_checks(struct judge *judge)
{
    struct limit_result *result = &judge->result;
    const struct limit *limit = judge->limit;
    struct text text = {0};

    if (result->trouble || result->checks.count)
        return;
    text_printf(&text, "%s'%s' ", limit->place, limit->text);
    if (judge->matched)
        text_add(&text, "checks nothing: what it matches is missing, or has no such value");
    else
        text_add_no_match(&text, judge->sides, &limit->selector);
    result->trouble = pool_strdup(judge->pool, text.data);
    text_release(&text);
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

static void sum_up(struct limit_result *result)
{
    each_pointer(check, result->checks) {
        enum verdict verdict = check->change.verdict;

        assert(verdict > VERDICT_NONE && verdict < VERDICT_TROUBLE);
        result->verdicts[verdict]++;
        if (verdict > result->verdict)
            result->verdict = verdict;
        if (verdict > VERDICT_HELD)
            APPEND(&result->breaches, check);
    }
    if (result->breaches.count)
        qsort(result->breaches.items, result->breaches.count, sizeof(*result->breaches.items),
              worst_first);
}

struct limit_result judge_limit(struct ctr_pool *pool, const struct sides *sides,
                                const struct limit *limit)
{
    struct judge judge = {pool, sides, limit, .result.limit = limit};

    if (!sides->before.window != !sides->after.window)
        cannot_check(&judge, RANGE_AGAINST_TOTALS);
    require_evidence(&judge, &limit->selector, false);
    check_matches(&judge);
    free(judge.parts.items);
    if (judge.matched_derived)
        each_item(expression, sides->request->expressions)
            each_term(term, expression)
                require_evidence(&judge, &term->selector, false);
    require_checks(&judge);
    require_programs(&judge);
    sum_up(&judge.result);
    if (judge.result.verdict == VERDICT_NEW && !sides_share_program(sides))
        cannot_check(&judge, "BEFORE and AFTER have no program in common");
    /* A breach in a part of the range is still a breach. */
    if (judge.result.verdict != VERDICT_BROKEN && sides->after_coverage.length)
        require_whole_range(&judge);
    if (!judge.result.trouble)
        return judge.result;
    limit_result_release(&judge.result);
    return (struct limit_result){limit, VERDICT_TROUBLE, judge.result.trouble};
}

void limit_result_release(struct limit_result *result)
{
    free(result->checks.items);
    free(result->breaches.items);
}
