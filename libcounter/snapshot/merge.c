/* Sums and differences of snapshots, which rest on their order. */
#include "snapshot/merge.h"

#include "snapshot/join.h"

#include <errno.h>
#include <string.h>

/* A gauge whose extremes are not known is taken to have stood still. */
static struct ctr_level level_of(const struct ctr_reading *reading)
{
    if (reading->level && reading->level->has_extremes)
        return *reading->level;
    return (struct ctr_level){reading->value, reading->value};
}

/*
 * The mean of the sum, if one of the two was there whenever the other was; the other then counts as
 * 0 while it was not. That is sure if one was always there, or if both were for just as long, as
 * the labels of one process are. Otherwise they may have taken turns.
 */
static void add_means(struct ctr_level *sum, const struct ctr_level *a, const struct ctr_level *b)
{
    const struct ctr_level *longer = a->presence > b->presence ? a : b;
    const struct ctr_level *shorter = longer == a ? b : a;
    ctr_value share = shorter->mean;
    int64_t turns = a->turns + b->turns;

    if (!shorter->presence)
        return;
    if (shorter->presence < longer->presence) {
        share = share / longer->presence * shorter->presence +
                share % longer->presence * shorter->presence / longer->presence;
        turns += shorter->presence;
    }
    sum->presence = longer->presence;
    sum->turns = turns < CTR_BILLION - sum->presence ? turns : CTR_BILLION - sum->presence;
    sum->mean = ctr_value_add(longer->mean, share);
}

/* Gauges need not peak together, so the sums of their extremes are bounds on those of their sum. */
static int add_levels(struct ctr_pool *pool, struct ctr_reading *total,
                      const struct ctr_reading *more)
{
    struct ctr_level a = level_of(total), b = level_of(more);
    struct ctr_level sum = {ctr_value_add(a.min, b.min), ctr_value_add(a.max, b.max),
                            a.has_extremes || b.has_extremes};

    add_means(&sum, &a, &b);
    total->level = ctr_pool_copy(pool, &sum, sizeof(sum));
    return total->level ? 0 : -ENOMEM;
}

int ctr_reading_add(struct ctr_pool *pool, struct ctr_reading *total,
                    const struct ctr_reading *more)
{
    if ((total->level || more->level) && add_levels(pool, total, more))
        return -ENOMEM;
    total->value = ctr_value_add(total->value, more->value);
    if (!more->distribution)
        return 0;
    if (total->distribution)
        total->distribution = ctr_distribution_add(pool, total->distribution, more->distribution);
    else
        total->distribution = ctr_distribution_copy(pool, more->distribution);
    return total->distribution ? 0 : -ENOMEM;
}

static int64_t set_at(const struct ctr_reading *reading)
{
    return reading->level ? reading->level->set_at : 0;
}

/* Readings of one series from two sources become one: their sum, or the newer of two values. */
static int combine(struct ctr_pool *pool, bool is_value, struct ctr_reading *total,
                   const struct ctr_reading *more)
{
    if (!is_value)
        return ctr_reading_add(pool, total, more);
    if (set_at(more) >= set_at(total))
        *total = *more;
    return 0;
}

static void make_value(struct ctr_reading *reading)
{
    if (__builtin_mul_overflow(reading->value, CTR_BILLION, &reading->value))
        reading->value = CTR_VALUE_MAX;
}

/*
 * In ctr-ls's text, a whole value reads as a plain gauge. If only one is a value, both become so.
 */
static void match_units(struct ctr_series *a, struct ctr_series *b)
{
    struct ctr_series *whole = a->is_value ? b : a;

    if (a->is_value == b->is_value)
        return;
    make_value(&whole->reading);
    whole->reading.level = NULL;
    whole->run_count = 0;
    whole->is_value = true;
}

int ctr_total_add(struct ctr_pool *pool, struct ctr_series *total, const struct ctr_series *series,
                  bool several, struct ctr_error *error)
{
    struct ctr_series more = *series;

    if (!total->name) {
        *total = more;
        return 0;
    }
    if (!several && strcmp(total->name, more.name) != 0)
        return ctr_fail(error, ENOTUNIQ, "matches several names, such as %s and %s", total->name,
                        more.name);
    if (total->kind != more.kind)
        return ctr_fail(error, EINVAL, "cannot add the %s %s to the %s %s",
                        ctr_kind_name(more.kind), more.name, ctr_kind_name(total->kind),
                        total->name);
    match_units(total, &more);
    if (total->is_value && ctr_series_compare(total, &more))
        return ctr_fail(
            error, EINVAL,
            "matches several values, which are never added up: choose one by its labels");
    if (combine(pool, total->is_value, &total->reading, &more.reading))
        return ctr_fail_system(error, ENOMEM);
    return 0;
}

static int add_series(struct ctr_pool *pool, struct ctr_series *total, struct ctr_series *more)
{
    match_units(total, more);
    if (total->run_count != more->run_count)
        total->run_count = 0;
    for (unsigned i = 0; i < total->run_count; i++)
        if (combine(pool, total->is_value, (struct ctr_reading *)&total->runs[i], &more->runs[i]))
            return -ENOMEM;
    if (!*total->help)
        total->help = more->help;
    return combine(pool, total->is_value, &total->reading, &more->reading);
}

static void add_origin(struct ctr_origin *total, const struct ctr_origin *more)
{
    if (more->state < total->state)
        total->state = more->state;
    if (more->started < total->started)
        total->started = more->started;
    if (more->ending.type > total->ending.type)
        total->ending = more->ending;
    __builtin_add_overflow(total->lost, more->lost, &total->lost);
    __builtin_add_overflow(total->not_counted, more->not_counted, &total->not_counted);
    __builtin_add_overflow(total->live_processes, more->live_processes, &total->live_processes);
    __builtin_add_overflow(total->dead_processes, more->dead_processes, &total->dead_processes);
    for (int i = 0; i < CTR_REFUSALS; i++)
        __builtin_add_overflow(total->unpublished[i], more->unpublished[i], &total->unpublished[i]);
}

static void forget_process(struct ctr_origin *origin)
{
    origin->arena = "";
    origin->path = "";
    origin->pid = 0;
    origin->size = 0;
    origin->series_count = 0;
    origin->stripes = 0;
    origin->kept = false;
    origin->lasting = false;
}

/*
 * Adds each program's origins into its first. The others are marked as dropped, and their next is
 * made to point to that first, for follow_merge().
 */
static void merge_origins(struct ctr_snapshot *snapshot, enum ctr_merge by)
{
    ctr_each_origin(origin, snapshot)
        forget_process(origin);
    ctr_snapshot_sort_origins(snapshot);
    ctr_each_origin(first, snapshot) {
        for (struct ctr_origin *other; (other = first->next);) {
            if (strcmp(first->program, other->program) != 0 ||
                (by == CTR_BY_PROGRAM_AND_USER && first->uid != other->uid))
                break;
            if (first->uid != other->uid)
                first->uid = CTR_UNKNOWN;
            add_origin(first, other);
            first->next = other->next;
            other->next = first;
            other->dropped = true;
        }
    }
}

static void follow_merge(const struct ctr_origin **origin)
{
    if ((*origin)->dropped)
        *origin = (*origin)->next;
}

int ctr_snapshot_merge(struct ctr_snapshot *snapshot, enum ctr_merge by)
{
    struct ctr_series *total = NULL;
    int result = 0;

    merge_origins(snapshot, by);
    ctr_each_series(series, snapshot)
        follow_merge(&series->origin);
    for (size_t i = 0; i < snapshot->mark_count; i++)
        follow_merge(&snapshot->marks[i].origin);
    ctr_each_loss(loss, snapshot)
        if (loss->origin)
            follow_merge(&loss->origin);
    ctr_snapshot_sort(snapshot);
    ctr_each_series(series, snapshot) {
        if (!total || ctr_row_compare(total, series)) {
            total = series;
            continue;
        }
        if (!result)
            result = add_series(&snapshot->pool, total, series);
        series->origin = NULL;
    }
    ctr_snapshot_drop(snapshot);
    return result;
}

int ctr_reading_subtract(struct ctr_pool *pool, struct ctr_reading *after,
                         const struct ctr_reading *before)
{
    /* Only another library's counter can fall, by being reset: all that it holds is then new. */
    if (after->value < before->value)
        return 0;
    after->value = ctr_value_subtract(after->value, before->value);
    if (!after->distribution || !before->distribution)
        return 0;
    after->distribution =
        ctr_distribution_subtract(pool, after->distribution, before->distribution);
    if (!after->distribution)
        return -ENOMEM;
    after->value = ctr_distribution_count(after->distribution);
    return 0;
}

int ctr_snapshot_subtract(struct ctr_snapshot *after, struct ctr_snapshot *before)
{
    struct ctr_join join = {after, before, ctr_row_compare};

    while (ctr_join_next(&join)) {
        if (!join.left || !join.right || join.left->kind == CTR_KIND_GAUGE)
            continue;
        if (ctr_reading_subtract(&after->pool, &join.left->reading, &join.right->reading))
            return -ENOMEM;
        /* The earlier snapshot may have been taken without its slowest spans. */
        if (join.left->reading.distribution)
            ctr_slowest_keep_after((struct ctr_slowest *)&join.left->reading.distribution->slowest,
                                   before->time);
    }
    return 0;
}
