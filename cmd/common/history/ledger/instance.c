/* Starts, ends and moves instances, and keeps their program's counts of them. */
#include "common/history/ledger/instance.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/events.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Bits of a number in the description, and the tally's fields. These are in the store. */
enum { IS_PRIMARY = 1, IS_LASTING = 2 };
enum {
    INSTANCE_STATE,
    INSTANCE_ENDED_AFTER,
    INSTANCE_INHERITING,
    INSTANCE_MARKS_SEEN,
    INSTANCE_PATIENCE,
};

bool is_same_arena(const struct arena_identity *a, const struct arena_identity *b)
{
    return a->file == b->file && a->started == b->started && a->pid == b->pid;
}

void put_identity(struct buffer *out, const struct arena_identity *identity)
{
    put_number(out, identity->file);
    put_signed(out, identity->started);
    put_signed(out, identity->pid);
}

struct arena_identity get_identity(struct cursor *in)
{
    struct arena_identity identity = {.file = get_number(in, UINT64_MAX)};

    identity.started = (int64_t)get_signed(in);
    identity.pid = (int64_t)get_signed(in);
    return identity;
}

static void save_fields(const struct instance *instance)
{
    struct numbers numbers;

    numbers_clear(&numbers);
    numbers_set(&numbers, INSTANCE_STATE, instance->state);
    numbers_set(&numbers, INSTANCE_ENDED_AFTER, instance->ended_after);
    numbers_set(&numbers, INSTANCE_INHERITING, instance->inheriting);
    numbers_set(&numbers, INSTANCE_MARKS_SEEN, instance->marks_seen);
    numbers_set(&numbers, INSTANCE_PATIENCE, instance->patience);
    tally_set(archive_of(instance->program), instance->tally, &numbers);
}

static void restore_fields(struct instance *instance)
{
    struct numbers numbers;

    tally_read(instance->tally, &numbers);
    instance->state = numbers_get_within(&numbers, INSTANCE_STATE, CTR_STATE_LIVE, CTR_STATE_DEAD);
    instance->ended_after = numbers_get_within(&numbers, INSTANCE_ENDED_AFTER, 0, MAX_SAMPLE);
    instance->inheriting = numbers_get(&numbers, INSTANCE_INHERITING) != 0;
    instance->marks_seen = (uint64_t)numbers_get(&numbers, INSTANCE_MARKS_SEEN);
    instance->patience = numbers_get_within(&numbers, INSTANCE_PATIENCE, 0, INT64_MAX / 2);
}

struct instance *instance_restore(struct program *program, struct tally *tally, struct cursor *in)
{
    struct instance draft = {program, tally, get_identity(in)};
    uint64_t flags = get_number(in, UINT64_MAX);

    draft.lasting = flags & IS_LASTING;
    draft.run = get_number(in, UINT64_MAX);
    draft.began_after = (int64_t)get_number(in, MAX_SAMPLE);
    draft.name = get_text(in);
    if (in->bad || (flags & IS_PRIMARY && program->primary))
        return NULL;
    struct instance *instance = allocate(1, sizeof(*instance));

    *instance = draft;
    restore_fields(instance);
    if (flags & IS_PRIMARY)
        program->primary = instance;
    APPEND(&program->instances, instance);
    program->stale_bytes_known = false;
    program->account->ledger->generation++;
    return instance;
}

static void unlist(const struct instance *instance)
{
    struct program *program = instance->program;
    size_t kept = 0;

    each_item(other, program->instances)
        if (other != instance)
            program->instances.items[kept++] = other;
    program->instances.count = kept;
}

static void instance_delete(struct instance *instance)
{
    struct program *program = instance->program;

    unlist(instance);
    shares_delete(instance);
    if (program->primary == instance)
        program->primary = NULL;
    tally_delete(archive_of(program), instance->tally);
    program->account->ledger->generation++;
    free(instance);
}

/* Ended instances are listed in the order of their ending, since each then moves to the end. */
bool program_drop_ended(struct program *program, size_t kept)
{
    size_t ended = 0;
    bool dropped = false;

    for (size_t i = program->instances.count; i-- > 0;) {
        struct instance *instance = program->instances.items[i];

        if (instance->state != CTR_STATE_LIVE && ++ended > kept) {
            instance_delete(instance);
            dropped = true;
        }
    }
    return dropped;
}

static void move_to_end(struct instance *instance)
{
    unlist(instance);
    APPEND(&instance->program->instances, instance);
}

/* A lasting arena is no process. */
static void add_process_event(struct instance *instance, enum ctr_mark_type type, int64_t time)
{
    if (!instance->lasting)
        program_add_event(
            instance->program,
            &(struct program_event){type, time, instance->identity.pid, instance->run});
}

/* Counts it among its program's live ones (1), or no longer (-1). */
static void count_as_live(struct instance *instance, int change)
{
    struct program *program = instance->program;

    if (!instance->lasting) {
        program_add(program, PROGRAM_LIVE, change);
        program_add_health(program, HEALTH_LIVE, change, false);
    }
    program->stale_bytes_known = false;
}

/*
 * The primary's past is worked out from the totals'. For an old arena that would take in what other
 * instances counted before it was found, unless there were none. A lasting arena would never give
 * the place up to a process.
 */
static bool may_be_primary(const struct program *program, const struct arrival *arrival)
{
    return !program->primary && !arrival->lasting && (!arrival->is_old || !program->series.count);
}

static struct instance *add_instance(struct program *program, const struct arrival *arrival)
{
    struct archive *archive = archive_of(program);
    struct buffer description = {0};
    unsigned flags = 0;

    program_drop_ended(program, 0);
    if (may_be_primary(program, arrival))
        flags |= IS_PRIMARY;
    if (arrival->lasting)
        flags |= IS_LASTING;
    tally_set_stamp(archive, program->tally, program->tally->stamp + 1);
    put_number(&description, TALLY_INSTANCE);
    put_number(&description, program->tally->id);
    put_identity(&description, &arrival->identity);
    put_number(&description, flags);
    put_number(&description, program->tally->stamp);
    put_number(&description, arrival->is_old ? 0 : archive_newest(archive));
    put_text(&description, arrival->name);

    struct tally *tally = program_make_tally(program, NULL, false, description);
    struct cursor in = description_after(tally, 2);
    struct instance *instance = instance_restore(program, tally, &in);

    assert(instance && instance->state == CTR_STATE_LIVE);
    instance->inheriting = arrival->is_old;
    save_fields(instance);
    count_as_live(instance, 1);
    return instance;
}

static void count_start(const struct instance *instance)
{
    if (instance->lasting)
        return;
    program_add_health(instance->program, HEALTH_STARTED, 1, instance->inheriting);
    /* So that a program of which none has died has that series too. */
    program_add_health(instance->program, HEALTH_DEAD, 0, false);
}

struct instance *instance_start(struct program *program, const struct arrival *arrival)
{
    struct instance *instance = add_instance(program, arrival);

    count_start(instance);
    if (!arrival->is_old)
        add_process_event(instance, CTR_MARK_START, arrival->identity.started);
    return instance;
}

void instance_catch_up(struct instance *instance)
{
    struct program *program = instance->program;

    if (program->live_series > program->peak_series) {
        program->peak_series = program->live_series;
        program_raise(program, PROGRAM_PEAK, (int64_t)program->live_series);
    }
    if (!instance->inheriting)
        return;
    instance->inheriting = false;
    save_fields(instance);
}

static void stop_counting(struct instance *instance, enum ctr_state state)
{
    assert(instance->state == CTR_STATE_LIVE && state != CTR_STATE_LIVE);
    shares_end(instance);
    instance_end_losses(instance, wall_clock());
    count_as_live(instance, -1);
    instance->state = state;
    instance->ended_after = archive_newest(archive_of(instance->program));
    instance->inheriting = false;
    save_fields(instance);
}

void instance_end(struct instance *instance, enum ctr_state state, int64_t time)
{
    bool died = state == CTR_STATE_DEAD && !instance->lasting;

    stop_counting(instance, state);
    if (died) {
        program_add(instance->program, PROGRAM_DEAD, 1);
        program_add_health(instance->program, HEALTH_DEAD, 1, false);
    }
    add_process_event(instance, died ? CTR_MARK_DEATH : CTR_MARK_EXIT, time);
    move_to_end(instance);
    program_drop_ended(instance->program, ENDED_INSTANCES_KEPT);
}

struct instance *instance_resume(struct program *program, const struct arena_identity *identity)
{
    each_item(instance, program->instances) {
        if (instance->state == CTR_STATE_LIVE || !is_same_arena(&instance->identity, identity))
            continue;
        instance->state = CTR_STATE_LIVE;
        save_fields(instance);
        count_as_live(instance, 1);
        shares_return(instance);
        return instance;
    }
    return NULL;
}

struct instance *instance_move(struct instance *instance, struct program *program, bool lasting,
                               struct series **series, size_t count)
{
    struct arrival arrival = {instance->identity, instance->name, lasting, true};
    struct program *earlier_program = instance->program;
    struct instance *moved = add_instance(program, &arrival);

    each_item(earlier, instance->series)
        share_carry_over(moved, share_open(moved, &earlier->definition), instance, earlier);
    for (size_t i = 0; i < count; i++)
        if (series[i])
            series[i] = share_open(moved, &series[i]->definition);
    moved->inheriting = instance->inheriting;
    moved->marks_seen = instance->marks_seen;
    save_fields(moved);
    count_start(moved);
    stop_counting(instance, CTR_STATE_EXITED);
    instance_delete(instance);
    if (lasting)
        program_release_values(earlier_program);
    return moved;
}

void instance_add_mark(struct instance *instance, const struct ctr_mark_entry *mark)
{
    struct program_event event = {CTR_MARK_TEXT, mark->time,           mark->pid,
                                  instance->run, instance->inheriting, mark->text};

    program_add_event(instance->program, &event);
}

void instance_set_marks_seen(struct instance *instance, uint64_t seen)
{
    if (instance->marks_seen == seen)
        return;
    instance->marks_seen = seen;
    save_fields(instance);
}

void instance_set_patience(struct instance *instance, int64_t patience)
{
    if (instance->patience == patience)
        return;
    instance->patience = patience;
    save_fields(instance);
}

bool instance_was_live(const struct instance *instance, int64_t sample)
{
    return sample > instance->began_after &&
           (instance->state == CTR_STATE_LIVE || sample <= instance->ended_after);
}
