/* Lists an arena's new series, and reports to the ledger those that have changed. */
#include "collect/intake.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/memory.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"
#include "common/history/ledger/slowest.h"
#include "format/name.h"
#include "read/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BATCH = 64,   /* series are listed so many at a time */
    SLICE = 4096, /* and their changes are reported so many at a time */
};

static int64_t processor_time(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

struct budget budget_of(int64_t nanoseconds)
{
    return (struct budget){monotonic_clock() + nanoseconds, processor_time() + nanoseconds};
}

/* The processor's clock takes a system call, so it is only asked when the other says so. */
bool budget_is_spent(const struct budget *budget)
{
    return monotonic_clock() > budget->earliest_end && processor_time() > budget->end;
}

static bool has_too_many_labels(const struct ctr_series *definition)
{
    size_t words = 0;

    while (definition->labels[words])
        words++;
    return words > 2 * CTR_MAX_LABELS;
}

/* NULL if there is no room. A series that the instance has already needs none. */
static struct series *admit(struct instance *instance, const struct ctr_series *definition)
{
    if (!has_too_many_labels(definition) && program_make_room(instance->program))
        return share_open(instance, definition);
    struct series *known = series_find(instance->program, definition);

    return known && instance_has_series(instance, known) ? known : NULL;
}

struct series_walk {
    struct intake *intake;
    struct instance *instance;
    const struct listing_limit *limit;
    struct ctr_snapshot scratch; /* mends text as every other reader does */
};

static int list_series(void *context, size_t index, const struct ctr_series *draft)
{
    struct series_walk *walk = context;
    struct intake *intake = walk->intake;

    if (walk->scratch.series_count == BATCH) {
        ctr_snapshot_release(&walk->scratch);
        if (index >= walk->limit->unbudgeted && budget_is_spent(&walk->limit->budget))
            return -ETIME;
    }
    const struct ctr_series *definition = must(ctr_snapshot_add_series(&walk->scratch, draft));
    struct series *series = admit(walk->instance, definition);

    APPEND(&intake->listing.series, series);
    if (!series)
        listing_refuse(&intake->listing, definition->name);
    else if (ctr_has_distribution(draft->kind) || draft->is_value)
        APPEND(&intake->watched, (struct watched_series){index});
    return 0;
}

static int read_catalog(struct intake *intake, struct instance *instance,
                        const struct listing_limit *limit, struct ctr_error *error)
{
    struct series_walk walk = {intake, instance, limit};
    size_t capacity = intake->listing.series.capacity;
    int result = ctr_arena_catalog(intake->arena, list_series, &walk, error);

    ctr_snapshot_release(&walk.scratch);
    if (intake->listing.series.capacity > capacity) {
        capacity = intake->listing.series.capacity;
        intake->values = must(reallocarray(intake->values, capacity, sizeof(int64_t)));
        intake->previous = must(reallocarray(intake->previous, capacity, sizeof(int64_t)));
        intake->shortcuts = must(reallocarray(intake->shortcuts, capacity, sizeof(struct tally *)));
    }
    intake->is_behind = result == -ETIME;
    return intake->is_behind ? 0 : result;
}

static void report(const struct intake *intake, struct instance *instance, struct series *series,
                   const struct ctr_reading *reading)
{
    bool is_absent = ctr_arena_lacks_level(intake->arena, &series->definition, reading);

    share_update(instance, series, is_absent ? NULL : reading);
}

/* A counter only rises, so what looks negative has passed 63 bits. */
static void report_value(const struct intake *intake, struct instance *instance, size_t index)
{
    struct series *series = intake->listing.series.items[index];
    struct ctr_reading reading = {intake->values[index]};

    intake->shortcuts[index] = NULL;
    if (!series || ctr_has_distribution(series->definition.kind) || series->definition.is_value)
        return;
    if (series->definition.kind == CTR_KIND_COUNTER)
        reading.value = (uint64_t)intake->values[index];
    report(intake, instance, series, &reading);
    intake->shortcuts[index] = share_shortcut(instance, series, (uint64_t)intake->values[index]);
}

/* Of the series that have been read before, from first up to end. */
static void report_changes(const struct intake *intake, struct instance *instance, size_t first,
                           size_t end)
{
    const uint64_t *values = (uint64_t *)intake->values, *previous = (uint64_t *)intake->previous;
    struct tally_rise rises[SLICE];
    size_t count = 0;

    for (size_t i = first; i < end; i++) {
        if (values[i] == previous[i])
            continue;
        if (values[i] > previous[i] && intake->shortcuts[i])
            rises[count++] = (struct tally_rise){intake->shortcuts[i], values[i] - previous[i]};
        else
            report_value(intake, instance, i);
    }
    tallies_raise(archive_of(instance->program), rises, count);
}

static int read_values(struct intake *intake, struct instance *instance, struct ctr_error *error)
{
    int64_t *values = intake->values, *previous = intake->previous;
    size_t known = intake->read_before;
    int result = ctr_arena_sample(intake->arena, values, error);

    if (result < 0)
        return result;
    for (size_t first = 0; first < known; first += SLICE)
        report_changes(intake, instance, first, first + SLICE < known ? first + SLICE : known);
    for (size_t i = known; i < intake->listing.series.count; i++)
        report_value(intake, instance, i);
    intake->read_before = intake->listing.series.count;
    intake->values = previous;
    intake->previous = values;
    return 0;
}

static bool has_same_summary(const struct ctr_distribution *a, const struct ctr_distribution *b)
{
    return a->sum == b->sum && a->min == b->min && a->max == b->max && a->last == b->last &&
           a->open == b->open && a->below_floor == b->below_floor && a->preempted == b->preempted;
}

/* An arena that is not new to history has spans from before that, or that are in it already. */
static int64_t first_wanted_time(const struct instance *instance)
{
    const struct store *store = &instance->program->account->ledger->store;

    if (instance->inheriting)
        return INT64_MAX;
    if (instance->began_after < archive_newest(&store->archive))
        return timeline_newest(&store->timeline).wall;
    return 0;
}

static int read_spans(struct intake *intake, struct instance *instance,
                      struct watched_series *watched, struct ctr_error *error)
{
    struct ctr_held_slowest held;
    int64_t after = 0;

    if (!watched->seen_spans) {
        watched->seen_spans = allocate(1, sizeof(*watched->seen_spans));
        after = first_wanted_time(instance);
    }
    int result =
        ctr_arena_slowest(intake->arena, watched->index, watched->seen_spans, &held, error);

    if (result < 0)
        return result;
    ctr_slowest_keep_after(&held.list, after);
    for (size_t i = 0; i < held.list.count; i++)
        series_offer_span(intake->listing.series.items[watched->index], instance, &held.spans[i]);
    return 0;
}

static int read_watched(struct intake *intake, struct instance *instance,
                        struct watched_series *watched, struct ctr_error *error)
{
    struct series *series = intake->listing.series.items[watched->index];
    struct watched_series now = {watched->index, true, .seen_spans = watched->seen_spans};
    struct ctr_bucket buckets[CTR_BUCKETS];
    bool is_value = series->definition.is_value;
    int result;

    if (is_value)
        result = ctr_arena_value(intake->arena, now.index, &now.value, &now.set_at, error);
    else
        result = ctr_arena_distribution(intake->arena, now.index, &now.summary, buckets, error);
    if (result < 0)
        return result;
    if (!is_value)
        now.value = ctr_distribution_count(&now.summary);
    if (watched->was_read && now.value == watched->value && now.set_at == watched->set_at &&
        has_same_summary(&now.summary, &watched->summary))
        return 0;
    struct ctr_level level = {.set_at = now.set_at};

    report(intake, instance, series,
           &(struct ctr_reading){now.value, is_value ? NULL : &now.summary, &level});
    now.summary.buckets = NULL;
    *watched = now;
    return 0;
}

/* A span is counted before it is kept, so a timer is looked at once more after its last change. */
static int read_with_spans(struct intake *intake, struct instance *instance,
                           struct watched_series *watched, struct ctr_error *error)
{
    const struct series *series = intake->listing.series.items[watched->index];
    ctr_value count = watched->value;
    bool had_changed = watched->just_changed;

    if (!series)
        return 0;
    int result = read_watched(intake, instance, watched, error);

    if (result < 0 || series->definition.kind != CTR_KIND_TIMER)
        return result;
    watched->just_changed = watched->value != count;
    return had_changed || watched->just_changed ? read_spans(intake, instance, watched, error) : 0;
}

struct mark_intake {
    struct instance *instance;
    uint64_t taken;
};

static int take_mark(void *context, const struct ctr_mark_entry *draft)
{
    struct mark_intake *marks = context;

    instance_add_mark(marks->instance, draft);
    marks->taken++;
    return 0;
}

/* An arena holds only its latest marks. Those that it lost before history began are not missed. */
static int read_marks(struct intake *intake, struct instance *instance, struct ctr_error *error)
{
    const struct timeline *timeline = &instance->program->account->ledger->store.timeline;
    struct mark_intake marks = {instance};
    uint64_t seen = instance->marks_seen;
    int result = ctr_arena_marks(intake->arena, &seen, take_mark, &marks, error);
    uint64_t missed = seen - instance->marks_seen - marks.taken;

    if (missed && !instance->inheriting)
        program_add_loss(instance->program,
                         (struct ctr_loss){CTR_LOSS_MARKS, .count = (int64_t)(missed & INT64_MAX),
                                           .since = timeline_newest(timeline).wall,
                                           .until = wall_clock()});
    instance_set_marks_seen(instance, seen);
    return result;
}

static void report_refusals(struct instance *instance, const struct arena_listing *listing)
{
    instance_set_loss(instance,
                      (struct ctr_loss){CTR_LOSS_NOT_COUNTED, .name = listing->refused_name,
                                        .and_others = listing->refused_others,
                                        .count = (int64_t)listing->refused});
}

static int take_loss(void *snapshot, const struct ctr_loss *draft)
{
    return ctr_snapshot_add_loss(snapshot, draft);
}

int intake_read_losses(struct intake *intake, struct instance *instance, enum ctr_state state,
                       struct ctr_error *error)
{
    struct ctr_snapshot losses = {0};
    int result = ctr_arena_losses(intake->arena, state, take_loss, &losses, error);

    instance_set_patience(instance, ctr_arena_patience(intake->arena));
    if (result == 0)
        instance_set_arena_losses(instance, &losses);
    ctr_snapshot_release(&losses);
    return result;
}

int intake_read(struct intake *intake, struct instance *instance, const struct listing_limit *limit,
                struct ctr_error *error)
{
    int result = read_catalog(intake, instance, limit, error);

    if (result == 0)
        result = read_values(intake, instance, error);
    for (size_t i = 0; result == 0 && i < intake->watched.count; i++) {
        result = read_with_spans(intake, instance, &intake->watched.items[i], error);
        ledger_keep_to_limit(instance->program->account->ledger);
    }
    if (result == 0)
        result = read_marks(intake, instance, error);
    if (intake->listing.refused || (result == 0 && !intake->is_behind))
        report_refusals(instance, &intake->listing);
    return result;
}

int intake_skip(struct intake *intake, struct instance *instance, struct ctr_error *error)
{
    struct ctr_snapshot snapshot = {0};
    int result = ctr_arena_read(intake->arena, NULL, &snapshot, error);
    struct numbers share;

    ctr_each_series(read, &snapshot) {
        struct series *series = read->kind == CTR_KIND_GAUGE ? NULL : admit(instance, read);

        if (!series)
            continue;
        fields_from_reading(read, &read->reading, &share);
        share_overwrite(instance, series, &share);
    }
    ctr_snapshot_release(&snapshot);
    return result;
}

struct instance *intake_move(struct intake *intake, struct instance *instance,
                             struct program *program, bool lasting)
{
    intake->read_before = 0;
    each_pointer(watched, intake->watched)
        watched->was_read = false;
    return instance_move(instance, program, lasting, intake->listing.series.items,
                         intake->listing.series.count);
}

void intake_close(struct intake *intake)
{
    ctr_arena_close(intake->arena);
    free(intake->listing.series.items);
    free(intake->listing.refused_name);
    free(intake->values);
    free(intake->previous);
    free(intake->shortcuts);
    each_pointer(watched, intake->watched)
        free(watched->seen_spans);
    free(intake->watched.items);
    *intake = (struct intake){0};
}

void intake_snapshot(const struct ctr_snapshot *snapshot, struct instance *instance)
{
    struct arena_listing listing = {0};

    ctr_each_series(read, snapshot) {
        struct series *series = admit(instance, read);

        if (series)
            share_update(instance, series, &read->reading);
        else
            listing_refuse(&listing, read->name);
    }
    report_refusals(instance, &listing);
    free(listing.refused_name);
}
