/* Moves readings into fields and out of them, and has the rule by which each field is totalled. */
#include "common/history/ledger/fields.h"

_Static_assert(FIELD_BUCKETS + CTR_BUCKETS <= FIELDS, "each bucket has a field");

static void fields_from_distribution(enum ctr_kind kind, const struct ctr_distribution *from,
                                     struct numbers *numbers)
{
    numbers_set(numbers, FIELD_SUM, from->sum);
    if (from->bucket_count) {
        numbers_set(numbers, FIELD_MIN, ctr_value_add(from->min, 1));
        numbers_set(numbers, FIELD_MAX, from->max);
    }
    if (kind == CTR_KIND_TIMER) {
        numbers_set(numbers, FIELD_LAST, ctr_value_add(from->last, 1));
        numbers_set(numbers, FIELD_OPEN, from->open);
        numbers_set(numbers, FIELD_BELOW_FLOOR, from->below_floor);
    }
    if (kind == CTR_KIND_TIMER && from->preempted != CTR_UNKNOWN) {
        numbers_set(numbers, FIELD_PREEMPTED, from->preempted);
        numbers_set(numbers, FIELD_KNOWS_PREEMPTED, 1);
    }
    for (size_t i = 0; i < from->bucket_count; i++)
        numbers_set(numbers, FIELD_BUCKETS + from->buckets[i].index, from->buckets[i].count);
}

void fields_from_reading(const struct ctr_series *series, const struct ctr_reading *reading,
                         struct numbers *numbers)
{
    numbers_clear(numbers);
    if (reading->distribution) {
        fields_from_distribution(series->kind, reading->distribution, numbers);
        return;
    }
    numbers_set(numbers, 0, reading->value);
    if (series->kind == CTR_KIND_GAUGE)
        numbers_set(numbers, GAUGE_HOLDERS, 1);
    if (series->is_value && reading->level)
        numbers_set(numbers, VALUE_SET_AT, reading->level->set_at);
}

/* The extremes are brought into the first and last buckets, which a racing writer may have left. */
static void fields_to_distribution(const struct numbers *numbers, struct held_reading *held)
{
    struct ctr_distribution *to = &held->distribution;
    size_t count = 0;

    for (unsigned bucket = 0; bucket < CTR_BUCKETS && FIELD_BUCKETS + bucket < numbers->count;
         bucket++) {
        if (numbers->fields[FIELD_BUCKETS + bucket] > 0)
            held->buckets[count++] = (struct ctr_bucket){
                bucket, numbers_get_within(numbers, FIELD_BUCKETS + bucket, 1, INT64_MAX)};
    }
    *to = (struct ctr_distribution){
        .buckets = held->buckets,
        .bucket_count = count,
        .sum = numbers_get(numbers, FIELD_SUM),
        .last = numbers_get_count(numbers, FIELD_LAST) - 1,
        .open = numbers_get_count(numbers, FIELD_OPEN),
        .below_floor = numbers_get_count(numbers, FIELD_BELOW_FLOOR),
        .preempted = CTR_UNKNOWN,
    };
    if (numbers_get(numbers, FIELD_KNOWS_PREEMPTED))
        to->preempted = numbers_get_count(numbers, FIELD_PREEMPTED);
    if (!count)
        return;
    unsigned low = held->buckets[0].index, high = held->buckets[count - 1].index;
    ctr_value min = ctr_value_subtract(numbers_get(numbers, FIELD_MIN), 1);

    if (min < ctr_bucket_min(low))
        min = ctr_bucket_min(low);
    to->min = min < ctr_bucket_max(low) ? (int64_t)min : ctr_bucket_max(low);
    to->max = numbers_get_within(numbers, FIELD_MAX, ctr_bucket_min(high), ctr_bucket_max(high));
}

void fields_to_reading(const struct ctr_series *series, const struct numbers *numbers,
                       struct held_reading *held)
{
    held->reading = (struct ctr_reading){.value = numbers_get(numbers, 0)};
    if (ctr_has_distribution(series->kind)) {
        fields_to_distribution(numbers, held);
        held->reading.value = ctr_distribution_count(&held->distribution);
        held->reading.distribution = &held->distribution;
    } else if (series->is_value) {
        held->level = (struct ctr_level){.set_at = numbers_get_count(numbers, VALUE_SET_AT)};
        held->reading.level = &held->level;
    }
}

ctr_value count_rise(ctr_value before, ctr_value read)
{
    if (read >= before)
        return wrapping_subtract(read, before);
    uint64_t wrapped = (uint64_t)wrapping_subtract(read, before);

    return wrapped <= INT64_MAX ? wrapped : 0;
}

/* Sets the change that takes a field of numbers to a value. */
static void change_to(struct numbers *change, const struct numbers *numbers, unsigned field,
                      ctr_value value)
{
    numbers_set(change, field, wrapping_subtract(value, numbers_get(numbers, field)));
}

/* Sets the changes that make the extremes of numbers take in those of more. */
static void widen(struct numbers *change, const struct numbers *numbers, const struct numbers *more)
{
    ctr_value min = numbers_get(numbers, FIELD_MIN), other_min = numbers_get(more, FIELD_MIN);

    if (other_min && (!min || other_min < min))
        change_to(change, numbers, FIELD_MIN, other_min);
    if (numbers_get(more, FIELD_MAX) > numbers_get(numbers, FIELD_MAX))
        change_to(change, numbers, FIELD_MAX, numbers_get(more, FIELD_MAX));
    if (numbers_get(more, FIELD_KNOWS_PREEMPTED))
        change_to(change, numbers, FIELD_KNOWS_PREEMPTED, 1);
}

static bool is_count(unsigned field)
{
    return field == FIELD_SUM || field == FIELD_BELOW_FLOOR || field == FIELD_PREEMPTED ||
           field >= FIELD_BUCKETS;
}

static void effect_on_distribution(const struct numbers *read, const struct numbers *share,
                                   const struct numbers *total, struct effect *effect)
{
    ctr_value last = numbers_get(read, FIELD_LAST);

    numbers_set(&effect->on_share, FIELD_SUM,
                count_rise(numbers_get(share, FIELD_SUM), numbers_get(read, FIELD_SUM)));
    for (unsigned field = FIELD_SUM + 1; field < read->count; field++)
        if (is_count(field) && read->fields[field] > numbers_get(share, field))
            change_to(&effect->on_share, share, field, read->fields[field]);
    change_to(&effect->on_share, share, FIELD_OPEN, numbers_get(read, FIELD_OPEN));
    numbers_copy(&effect->on_total, &effect->on_share);
    widen(&effect->on_share, share, read);
    widen(&effect->on_total, total, read);
    if (last && last != numbers_get(share, FIELD_LAST)) {
        change_to(&effect->on_share, share, FIELD_LAST, last);
        change_to(&effect->on_total, total, FIELD_LAST, last);
    }
}

/* A value goes with its last holder. */
static void lose_holder_of_value(const struct numbers *total, struct numbers *change)
{
    if (numbers_get(total, GAUGE_HOLDERS) > 1)
        numbers_set(change, GAUGE_HOLDERS, -1);
    else
        numbers_subtract_all(change, total);
}

/*
 * The total is the value that was set last. The clock may have been wrong, so an arena's value also
 * wins over its own earlier one, and over one that was kept from before the arena was made.
 */
static void effect_on_value(const struct numbers *read, const struct numbers *share,
                            const struct numbers *total, struct numbers *change)
{
    ctr_value newest = numbers_get(total, VALUE_SET_AT);
    bool was_held = numbers_get(share, GAUGE_HOLDERS);
    bool takes_over = !was_held && numbers_get(total, VALUE_IS_KEPT);

    if (!numbers_get(read, GAUGE_HOLDERS)) {
        if (was_held)
            lose_holder_of_value(total, change);
        return;
    }
    if (takes_over)
        numbers_set(change, VALUE_IS_KEPT, -1);
    else if (!was_held)
        numbers_set(change, GAUGE_HOLDERS, 1);
    if (takes_over || numbers_get(read, VALUE_SET_AT) >= newest ||
        numbers_get(share, VALUE_SET_AT) == newest) {
        change_to(change, total, GAUGE_LEVEL, numbers_get(read, GAUGE_LEVEL));
        change_to(change, total, VALUE_SET_AT, numbers_get(read, VALUE_SET_AT));
    }
}

static void clear_effect(struct effect *effect)
{
    numbers_clear(&effect->on_share);
    numbers_clear(&effect->on_total);
}

void effect_of_reading(const struct ctr_series *series, const struct numbers *read,
                       const struct numbers *share, const struct numbers *total,
                       struct effect *effect)
{
    clear_effect(effect);
    if (series->kind == CTR_KIND_COUNTER) {
        ctr_value amount = count_rise(numbers_get(share, 0), numbers_get(read, 0));

        numbers_set(&effect->on_share, 0, amount);
        numbers_set(&effect->on_total, 0, amount);
    } else if (series->kind == CTR_KIND_GAUGE) {
        numbers_copy(&effect->on_share, read);
        numbers_subtract_all(&effect->on_share, share);
        if (series->is_value)
            effect_on_value(read, share, total, &effect->on_total);
        else
            numbers_copy(&effect->on_total, &effect->on_share);
    } else {
        effect_on_distribution(read, share, total, effect);
    }
}

/* A gauge's share stays as it was last read, for those who ask about ended arenas. */
void effect_of_ending(const struct ctr_series *series, const struct numbers *share,
                      const struct numbers *total, struct effect *effect)
{
    clear_effect(effect);
    if (series->kind == CTR_KIND_TIMER) {
        change_to(&effect->on_share, share, FIELD_OPEN, 0);
        numbers_copy(&effect->on_total, &effect->on_share);
    } else if (series->kind == CTR_KIND_GAUGE && numbers_get(share, GAUGE_HOLDERS)) {
        if (series->is_value)
            lose_holder_of_value(total, &effect->on_total);
        else
            numbers_subtract_all(&effect->on_total, share);
    }
}

void effect_of_keeping(const struct numbers *share, const struct numbers *total,
                       struct effect *effect)
{
    clear_effect(effect);
    if (!numbers_get(share, GAUGE_HOLDERS))
        return;
    if (numbers_get(total, VALUE_IS_KEPT))
        lose_holder_of_value(total, &effect->on_total);
    else
        numbers_set(&effect->on_total, VALUE_IS_KEPT, 1);
}

void fields_of_release(const struct numbers *total, struct numbers *change)
{
    numbers_clear(change);
    lose_holder_of_value(total, change);
    change_to(change, total, VALUE_IS_KEPT, 0);
}

void effect_of_return(const struct ctr_series *series, const struct numbers *share,
                      const struct numbers *total, struct effect *effect)
{
    struct numbers nothing;

    clear_effect(effect);
    numbers_clear(&nothing);
    if (series->kind == CTR_KIND_GAUGE && numbers_get(share, GAUGE_HOLDERS))
        effect_of_reading(series, share, &nothing, total, effect);
    numbers_clear(&effect->on_share);
}

void fields_of_merger(const struct ctr_series *series, const struct numbers *more,
                      const struct numbers *total, struct numbers *change)
{
    numbers_clear(change);
    for (unsigned field = 0; field < more->count; field++)
        if (is_count(field))
            numbers_set(change, field, more->fields[field]);
    if (ctr_has_distribution(series->kind))
        widen(change, total, more);
}
