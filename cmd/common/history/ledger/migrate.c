/*
 * Fills an empty ledger from a store of version 1, with every sample, total and mark. It only reads
 * the file. The store's first commit then writes a new one beside it, and renames that over it, so
 * a kill or a full disk at any point leaves the old store as it was.
 *
 * The old cells are wound back to the oldest sample, and their history is then lived through again.
 */
#include "common/history/ledger/open.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/events.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"
#include "common/history/ledger/version1/store.h"
#include "common/history/store/tiers.h"

#include <stdlib.h>

/*
 * Something that is to happen at a sample. Those of one sample happen in the order of their types.
 */
struct happening {
    int64_t sample;
    enum { LANE_STARTS, SERIES_IS_BORN, MARK_IS_MADE, LANE_ENDS } type;
    size_t order; /* in the old store */
    struct v1_program *program;
    void *subject; /* a lane, a series or a mark */
};

/* One user's migration. */
struct migration {
    struct v1_account *old;
    struct account *account;
    int64_t oldest;            /* the first sample at which its cells are known */
    ctr_value *cells;          /* at the sample that has been reached */
    struct v1_series **owners; /* of each cell, or NULL */
    struct v1_changes changes;
    LIST(struct v1_series *) changed;
    LIST(struct happening) happenings;
    size_t next_happening;
};

static int compare_happenings(const void *left, const void *right)
{
    const struct happening *a = left, *b = right;

    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void plan(struct migration *migration, struct happening happening)
{
    happening.order = migration->happenings.count;
    APPEND(&migration->happenings, happening);
}

static void plan_program(struct migration *migration, struct v1_program *program)
{
    each_pointer(lane, program->lanes) {
        /* An arena that went to another program left a lane with no name. */
        if (!*lane->name)
            continue;
        plan(migration, (struct happening){lane->since, LANE_STARTS, 0, program, lane});
        if (lane->state != CTR_STATE_LIVE)
            plan(migration,
                 (struct happening){lane->until > lane->since ? lane->until : lane->since,
                                    LANE_ENDS, 0, program, lane});
    }
    each_item(series, program->series) {
        each_item(track, series->tracks) {
            plan(migration, (struct happening){track.born, SERIES_IS_BORN, 0, program, series});
            each_item(part, track.parts)
                migration->owners[part.cell] = series;
        }
    }
    each_pointer(mark, program->marks)
        plan(migration, (struct happening){mark->sample, MARK_IS_MADE, 0, program, mark});
}

static void note_change(struct migration *migration, struct v1_series *series)
{
    if (!series || series->changed)
        return;
    series->changed = true;
    APPEND(&migration->changed, series);
}

static void add_to_cell(struct migration *migration, uint64_t cell, ctr_value amount)
{
    if (cell >= migration->old->cells.count || !amount)
        return;
    migration->cells[cell] = wrapping_add(migration->cells[cell], amount);
    note_change(migration, migration->owners[cell]);
}

static void prepare(struct migration *migration, struct ledger *ledger,
                    const struct v1_store *store)
{
    struct v1_account *old = migration->old;
    struct v1_changes changes = {&old->stream};
    uint64_t cell;
    ctr_value amount;

    migration->account = ledger_account(ledger, old->uid);
    migration->oldest = v1_horizon(&store->timeline) + 1;
    if (v1_horizon(&old->stream) > migration->oldest)
        migration->oldest = v1_horizon(&old->stream);
    migration->cells = allocate(old->cells.count, sizeof(*migration->cells));
    migration->owners = allocate(old->cells.count, sizeof(*migration->owners));
    each_item(program, old->programs)
        plan_program(migration, program);
    if (migration->happenings.count)
        qsort(migration->happenings.items, migration->happenings.count, sizeof(struct happening),
              compare_happenings);

    for (cell = 0; cell < old->cells.count; cell++)
        add_to_cell(migration, cell, old->cells.items[cell].recorded);
    while (v1_next_change(&changes, migration->oldest, &cell, &amount))
        continue;
    migration->changes = changes;
    while (v1_next_change(&changes, store->timeline.last, &cell, &amount))
        add_to_cell(migration, cell, wrapping_subtract(0, amount));
}

/*
 * The track's numbers in the new fields: all that its lane has counted, or its latest arena alone.
 */
static void read_track(const struct migration *migration, const struct v1_series *series,
                       const struct v1_track *track, bool of_arena, struct numbers *numbers)
{
    static const unsigned fields[V1_BUCKETS] = {
        [V1_MAX] = FIELD_MAX,
        [V1_LAST] = FIELD_LAST,
        [V1_OPEN] = FIELD_OPEN,
        [V1_BELOW_FLOOR] = FIELD_BELOW_FLOOR,
        [V1_PREEMPTED] = FIELD_PREEMPTED,
        [V1_KNOWS_PREEMPTED] = FIELD_KNOWS_PREEMPTED,
    };
    ctr_value roles[V1_BUCKETS] = {0};
    bool is_gauge = series->definition.kind == CTR_KIND_GAUGE, observed = false;

    numbers_clear(numbers);
    each_item(part, track->parts) {
        ctr_value value = migration->cells[part.cell];
        bool is_count = part.role >= V1_BUCKETS || part.role == V1_BELOW_FLOOR ||
                        part.role == V1_PREEMPTED || (part.role == V1_VALUE && !is_gauge);

        if (of_arena && is_count)
            value = wrapping_subtract(value, migration->old->cells.items[part.cell].base);
        if (part.role < V1_BUCKETS) {
            roles[part.role] = value;
        } else if (ctr_has_distribution(series->definition.kind)) {
            numbers_set(numbers, FIELD_BUCKETS + part.role - V1_BUCKETS, value);
            observed |= value != 0;
        }
    }
    if (!is_gauge || of_arena || roles[V1_PRESENT])
        numbers_set(numbers, 0, roles[V1_VALUE]);
    if (is_gauge)
        numbers_set(numbers, GAUGE_HOLDERS, of_arena || roles[V1_PRESENT]);
    if (!ctr_has_distribution(series->definition.kind))
        return;
    if (of_arena)
        roles[V1_MAX] = observed ? roles[V1_ARENA_MAX] : 0;
    for (unsigned role = V1_MAX; role <= V1_KNOWS_PREEMPTED; role++)
        numbers_set(numbers, fields[role], roles[role]);
    ctr_value min = of_arena ? roles[V1_ARENA_MIN] : wrapping_subtract(INT64_MAX, roles[V1_MIN]);

    if (observed)
        numbers_set(numbers, FIELD_MIN, wrapping_add(min, 1));
}

/* The lanes are added up as if each were an instance that has just been read for the first time. */
static void add_up_lanes(const struct migration *migration, const struct v1_series *series,
                         struct numbers *total)
{
    struct numbers lane, nothing;
    struct effect effect;

    numbers_clear(total);
    numbers_clear(&nothing);
    each_pointer(track, series->tracks) {
        read_track(migration, series, track, false, &lane);
        effect_of_reading(&series->definition, &lane, &nothing, total, &effect);
        numbers_add_all(total, &effect.on_total);
    }
}

/* NULL if the lane's arena has not started yet, or is no longer kept. */
static struct instance *instance_of(const struct program *program, const struct v1_lane *lane)
{
    each_item(instance, program->instances)
        if (instance->run == lane->run)
            return instance;
    return NULL;
}

static struct program *program_of(const struct migration *migration, struct v1_program *old)
{
    if (!old->migrated)
        old->migrated = account_program(migration->account, &old->key);
    return old->migrated;
}

static bool is_born(const struct v1_series *series, int64_t sample)
{
    each_item(track, series->tracks)
        if (track.born <= sample)
            return true;
    return false;
}

static void migrate_series(struct migration *migration, struct v1_series *old, int64_t sample)
{
    struct program *program = program_of(migration, old->program);
    struct numbers total, share;

    add_up_lanes(migration, old, &total);
    if (!is_born(old, sample) && numbers_are_zero(&total))
        return;
    each_item(track, old->tracks) {
        struct instance *instance = instance_of(program, &old->program->lanes.items[track.lane]);

        if (instance && instance->state == CTR_STATE_LIVE && track.bound &&
            (!old->migrated || !instance_has_series(instance, old->migrated)))
            old->migrated = share_open(instance, &old->definition);
    }
    if (!old->migrated)
        old->migrated = series_find(program, &old->definition);
    if (!old->migrated)
        old->migrated = series_create(program, &old->definition, NULL);
    tally_set(archive_of(program), old->migrated->total, &total);
    each_pointer(track, old->tracks) {
        struct instance *instance = instance_of(program, &old->program->lanes.items[track->lane]);

        if (instance && instance_has_series(instance, old->migrated)) {
            read_track(migration, old, track, true, &share);
            share_overwrite(instance, old->migrated, &share);
        }
    }
}

static void migrate_changed_series(struct migration *migration, int64_t sample)
{
    each_item(series, migration->changed) {
        series->changed = false;
        migrate_series(migration, series, sample);
    }
    migration->changed.count = 0;
}

static void note_change_of_all(struct migration *migration, const struct v1_program *program)
{
    each_item(series, program->series)
        note_change(migration, series);
}

static void start_lane(struct migration *migration, struct v1_program *old, struct v1_lane *lane)
{
    struct arrival arrival = {lane->identity, lane->name, false, lane->since < migration->oldest};
    struct instance *instance = instance_start(program_of(migration, old), &arrival);

    instance_set_marks_seen(instance, lane->marks_seen);
    instance_catch_up(instance);
    lane->run = instance->run;
    note_change_of_all(migration, old);
}

/* Ending takes gauges from the totals, which the old cells have done too. So all are set again. */
static void end_lane(struct migration *migration, struct v1_program *old, struct v1_lane *lane,
                     int64_t sample, int64_t time)
{
    migrate_changed_series(migration, sample);
    struct instance *instance = instance_of(program_of(migration, old), lane);

    instance_catch_up(instance);
    instance_end(instance, lane->state, time);
    note_change_of_all(migration, old);
}

static void make_mark(struct migration *migration, struct v1_program *old,
                      const struct v1_mark *mark)
{
    struct program_event event = {.time = mark->time,
                                  .pid = mark->pid,
                                  .is_old = mark->sample < migration->oldest,
                                  .text = mark->text};

    each_item(lane, old->lanes)
        if (lane.identity.started == mark->started)
            event.run = lane.run;
    program_add_event(program_of(migration, old), &event);
}

static void live_through(struct migration *migration, int64_t sample, int64_t time)
{
    while (migration->next_happening < migration->happenings.count) {
        const struct happening *next = &migration->happenings.items[migration->next_happening];

        if (next->sample > sample)
            break;
        migration->next_happening++;
        if (next->type == LANE_STARTS)
            start_lane(migration, next->program, next->subject);
        else if (next->type == SERIES_IS_BORN)
            note_change(migration, next->subject);
        else if (next->type == MARK_IS_MADE)
            make_mark(migration, next->program, next->subject);
        else
            end_lane(migration, next->program, next->subject, sample, time);
    }
    migrate_changed_series(migration, sample);
}

static void migrate_sample(struct migration *migration, int64_t sample, int64_t time)
{
    uint64_t cell;
    ctr_value amount;

    if (sample < migration->oldest)
        return;
    while (v1_next_change(&migration->changes, sample, &cell, &amount))
        add_to_cell(migration, cell, amount);
    live_through(migration, sample, time);
}

/* What was read after the newest sample belongs to the next, as it would have. */
static void finish(struct migration *migration, int64_t time)
{
    const struct v1_account *old = migration->old;

    for (size_t cell = 0; cell < old->cells.count; cell++)
        add_to_cell(migration, cell,
                    wrapping_subtract(old->cells.items[cell].value, migration->cells[cell]));
    live_through(migration, INT64_MAX, time);
    each_pointer(receipt, old->receipts)
        account_add_receipt(migration->account, receipt);
    free(migration->cells);
    free(migration->owners);
    free(migration->changed.items);
    free(migration->happenings.items);
}

/* History of this user starts at the newest sample, later than the timeline does. */
static void start_history_here(const struct account *account)
{
    int64_t newest = archive_newest(&account->ledger->store.archive);

    stream_drop_through(account->programs_stream, newest);
    stream_drop_through(account->processes_stream, newest);
}

int migrate_version_1(struct ledger *ledger, struct ctr_error *error)
{
    struct archive *archive = &ledger->store.archive;
    struct timeline *timeline = &ledger->store.timeline;
    struct v1_store old = {0};
    int result = v1_read(&old, &ledger->store.file, error);
    size_t count = old.accounts.count;
    struct migration *migrations = allocate(count, sizeof(*migrations));
    int64_t first = v1_horizon(&old.timeline) + 1;

    for (size_t i = 0; i < count; i++) {
        migrations[i].old = old.accounts.items[i];
        prepare(&migrations[i], ledger, &old);
    }
    timeline->boot = old.boot;
    timeline->offset = old.offset;
    for (int64_t sample = first; sample <= old.timeline.last; sample++) {
        bool after_gap;
        struct moment moment = v1_moment(&old, sample, &after_gap);

        for (size_t i = 0; i < count; i++)
            migrate_sample(&migrations[i], sample, moment.wall);
        timeline_append(timeline, moment, archive->settings.interval, after_gap);
        for (size_t i = 0; i < count; i++)
            if (sample == migrations[i].oldest && sample > first)
                start_history_here(migrations[i].account);
        tiers_seal(archive);
        /* The first commit will be a checkpoint, which needs no records. */
        archive_forget_changes(archive);
    }
    for (size_t i = 0; i < count; i++)
        finish(&migrations[i], timeline_newest(timeline).wall);
    timeline_open(timeline, archive);
    free(migrations);
    v1_release(&old);
    return result;
}
