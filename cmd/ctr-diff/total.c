/* Sums of series, run by run. */
#include "ctr-diff/total.h"

#include "common/base/message.h"
#include "snapshot/merge.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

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
    char *text = format_text("sum(%s%s)", name, selector + strcspn(selector, "{:"));
    const char *kept = must(ctr_pool_copy(pool, text, strlen(text) + 1));

    free(text);
    return kept;
}

struct change add_up_parts(struct ctr_pool *pool, const struct limit *limit,
                           const total_parts *parts)
{
    assert(parts->count);
    const struct ctr_series *first = parts->items[0].series;
    struct running_sum before = {0}, after = {0};

    each_pointer(part, *parts) {
        if (part->is_decimal)
            die("%scannot check '%s': %s is a value, and those are never added up", limit->place,
                limit->text, first->name);
        if (part->series->kind != first->kind)
            die("%scannot check '%s': %s is both a %s and a %s", limit->place, limit->text,
                first->name, ctr_kind_name(first->kind), ctr_kind_name(part->series->kind));
        add_to_sum(pool, &before, part->before.series);
        add_to_sum(pool, &after, part->after.series);
    }
    struct change total =
        measure_change(pool, before.series, after.series, limit->selector.statistic);

    total.is_total = true;
    total.name = name_total(pool, limit, first->name);
    return total;
}
