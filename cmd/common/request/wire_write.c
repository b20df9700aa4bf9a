/* Writes an answer, and the steps of a history. */
#include "common/format/json.h"
#include "common/request/wire.h"
#include "snapshot/join.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const answer_part_names[] = {"present", "increase", "start", "marks", "absent"};

/* Ends a line with a snapshot, in the object that the text has opened. */
static void write_snapshot(struct text *text, const struct ctr_snapshot *snapshot, FILE *file)
{
    for (size_t position = 0; json_add_snapshot_line_piece(text, snapshot, &position);)
        text_write(text, file);
    text_write(text, file);
}

void answer_write(const struct answer *answer, FILE *file)
{
    const struct coverage *coverage = &answer->coverage;
    struct text text = {0};

    fprintf(file,
            "range %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64
            " %" PRId64 "\n",
            coverage->since, coverage->until, coverage->length, coverage->asked,
            coverage->unsampled, coverage->history_begins, coverage->interval, coverage->step);
    for (enum answer_part part = 0; part < ALL_ANSWER_PARTS; part++) {
        if (!answer_part(answer, part)->time)
            continue;
        text_printf(&text, "%s {", answer_part_names[part]);
        write_snapshot(&text, answer_part(answer, part), file);
    }
    text_release(&text);
    each_pointer(earlier, answer->earlier)
        answer_write(earlier, file);
}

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
                            const struct ctr_reading *before, bool is_value)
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
    if (ctr_level_has_mean(after->level)) {
        ctr_value least = after->level->min;

        if (!is_value && __builtin_mul_overflow(least, CTR_BILLION, &least))
            return false;
        add_difference(numbers, after->level->mean, least);
        APPEND(&numbers->list, CTR_BILLION - after->level->presence);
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
                         describe_change(&numbers, &join.left->reading, &join.right->reading,
                                         join.left->is_value);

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

static void write_changes(struct text *text, const struct history_writer *writer,
                          const struct history_sample *sample)
{
    struct ctr_snapshot rest = sample->totals;

    json_add_value(text, "time", sample->totals.time);
    json_add_value(text, "elapsed", sample->elapsed);
    json_add_bool(text, "gap", sample->gap);
    json_add_key(text, "changes");
    add_changes(text, &sample->totals, &writer->previous, &rest);
    bool has_rest = rest.series_count || rest.mark_count || rest.warnings || rest.loss_count;

    json_add_bool(text, "snapshot", has_rest);
    text_add(text, "}\n");
    text_write(text, writer->file);
    if (has_rest) {
        text_add_char(text, '{');
        write_snapshot(text, &rest, writer->file);
    }
    free(rest.series);
}

void history_write(struct history_writer *writer, struct history_sample *sample)
{
    struct text text = {0};

    text_add_char(&text, '{');
    if (writer->compact) {
        write_changes(&text, writer, sample);
    } else {
        json_add_value(&text, "elapsed", sample->elapsed);
        json_add_bool(&text, "gap", sample->gap);
        write_snapshot(&text, &sample->totals, writer->file);
    }
    text_release(&text);
    ctr_snapshot_release(&writer->previous);
    writer->previous = sample->totals;
    sample->totals = (struct ctr_snapshot){0};
}
