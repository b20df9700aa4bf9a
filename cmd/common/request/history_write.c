/* Writes a history's compact form. */
#include "common/base/list.h"
#include "common/format/json.h"
#include "common/request/history.h"
#include "snapshot/join.h"

#include <stdlib.h>

/* One series' element of "changes", as it is put together. */
struct change_numbers {
    LIST(int64_t) list;
    bool too_large;
};

static void add_difference(struct change_numbers *numbers, ctr_value after, ctr_value before)
{
    int64_t difference;

    if (__builtin_sub_overflow(after, before, &difference))
        numbers->too_large = true;
    APPEND(&numbers->list, difference);
}

/* Returns false if a bucket has emptied, which a change cannot say. */
static bool add_buckets(struct change_numbers *numbers, const struct ctr_distribution *after,
                        const struct ctr_distribution *before)
{
    size_t matched = 0;

    for (size_t i = 0; i < after->bucket_count; i++) {
        const struct ctr_bucket *bucket = &after->buckets[i];
        int64_t earlier = 0;

        if (matched < before->bucket_count && before->buckets[matched].index == bucket->index) {
            earlier = before->buckets[matched].count;
            matched++;
        }
        if (bucket->count < earlier)
            return false;
        if (bucket->count == earlier)
            continue;
        APPEND(&numbers->list, bucket->index);
        APPEND(&numbers->list, bucket->count - earlier);
    }
    return matched == before->bucket_count;
}

static bool is_unchanged(const struct ctr_reading *after, const struct ctr_reading *before)
{
    const struct ctr_distribution *a = after->distribution, *b = before->distribution;

    return after->value == before->value && a->sum == b->sum && a->last == b->last &&
           a->open == b->open && a->below_floor == b->below_floor && a->preempted == b->preempted;
}

static bool add_distribution(struct change_numbers *numbers, const struct ctr_reading *after,
                             const struct ctr_reading *before)
{
    const struct ctr_distribution *now = after->distribution;
    const int64_t summary[] = {now->min,  now->max,         now->last,
                               now->open, now->below_floor, now->preempted};

    add_difference(numbers, now->sum, before->distribution->sum);
    if (is_unchanged(after, before))
        return true;
    for (size_t i = 0; i < LENGTH(summary); i++)
        APPEND(&numbers->list, summary[i]);
    return add_buckets(numbers, now, before->distribution);
}

/* Returns whether the numbers say all that changed. */
static bool describe_change(struct change_numbers *numbers, const struct ctr_reading *after,
                            const struct ctr_reading *before)
{
    numbers->list.count = 0;
    numbers->too_large = false;
    if (after->distribution || before->distribution)
        return after->distribution && before->distribution &&
               add_distribution(numbers, after, before) && !numbers->too_large;
    add_difference(numbers, after->value, before->value);
    if (after->level)
        APPEND(&numbers->list, after->level->set_at);
    if (after->level && after->level->has_extremes) {
        add_difference(numbers, after->value, after->level->min);
        add_difference(numbers, after->level->max, after->value);
    }
    return !numbers->too_large;
}

static void add_numbers(struct text *text, const struct change_numbers *numbers)
{
    if (numbers->list.count == 1) {
        text_add_value(text, numbers->list.items[0]);
        return;
    }
    for (size_t i = 0; i < numbers->list.count; i++) {
        text_add_char(text, i ? ',' : '[');
        text_add_value(text, numbers->list.items[i]);
    }
    text_add_char(text, ']');
}

/* Adds the array of changes. rest gets an array, to free(), of the series that it does not give. */
static void add_changes(struct text *text, const struct ctr_snapshot *after,
                        const struct ctr_snapshot *before, struct ctr_snapshot *rest)
{
    struct ctr_join join = {after, before, ctr_row_compare};
    struct change_numbers numbers = {0};
    LIST(struct ctr_series) whole = {0};

    text_add_char(text, '[');
    while (ctr_join_next(&join)) {
        bool described = join.left && join.right &&
                         describe_change(&numbers, &join.left->reading, &join.right->reading);

        if (join.right && join.right > before->series)
            text_add_char(text, ',');
        if (described)
            add_numbers(text, &numbers);
        else if (join.right)
            text_add(text, "null");
        if (join.left && !described)
            APPEND(&whole, *join.left);
    }
    text_add_char(text, ']');
    free(numbers.list.items);
    rest->series = whole.items;
    rest->series_count = whole.count;
}

void history_write(struct text *text, struct history_sample *sample, struct ctr_snapshot *previous)
{
    struct ctr_snapshot rest = sample->totals;

    text_add_char(text, '{');
    json_add_value(text, "time", sample->totals.time);
    json_add_value(text, "elapsed", sample->elapsed);
    json_add_bool(text, "gap", sample->gap);
    json_add_key(text, "changes");
    add_changes(text, &sample->totals, previous, &rest);
    bool has_rest = rest.series_count || rest.mark_count || rest.warnings || rest.loss_count;

    json_add_bool(text, "snapshot", has_rest);
    text_add(text, "}\n");
    if (has_rest) {
        text_add_char(text, '{');
        for (size_t position = 0; json_add_snapshot_line_piece(text, &rest, &position);)
            continue;
    }
    free(rest.series);
    ctr_snapshot_release(previous);
    *previous = sample->totals;
    sample->totals = (struct ctr_snapshot){0};
}
