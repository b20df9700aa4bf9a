/* Keeps the lists of losses, each record in a tally of its own. */
#include "common/history/ledger/loss.h"

#include "common/base/clock.h"
#include "common/format/loss.h"
#include "common/history/ledger/account.h"

#include <stdlib.h>
#include <string.h>

/* On each list, besides those of live instances. */
enum { RECORDS_KEPT = 64 };

/* A loss that begins within this time of the end of its like is part of that. */
#define CLOSELY (10 * SECOND)

/* A record's fields. These numbers are in the store. */
enum { LOSS_COUNT, LOSS_SINCE, LOSS_UNTIL, LOSS_AND_OTHERS, LOSS_STATE, LOSS_STAMPED };

/* Whose list. The account is NULL for the ledger's, and the program for an account's too. */
struct loss_owner {
    struct ledger *ledger;
    struct account *account;
    struct program *program;
};

static struct loss_owner owner_of(struct program *program)
{
    return (struct loss_owner){program->account->ledger, program->account, program};
}

static struct loss_records *records_of(struct loss_owner owner)
{
    if (owner.program)
        return &owner.program->losses;
    return owner.account ? &owner.account->losses : &owner.ledger->losses;
}

static void save(struct loss_owner owner, const struct loss_record *record)
{
    struct numbers numbers;

    numbers_clear(&numbers);
    numbers_set(&numbers, LOSS_COUNT, record->count);
    numbers_set(&numbers, LOSS_SINCE, record->since);
    numbers_set(&numbers, LOSS_UNTIL, record->until);
    numbers_set(&numbers, LOSS_AND_OTHERS, record->and_others);
    numbers_set(&numbers, LOSS_STATE, record->state);
    numbers_set(&numbers, LOSS_STAMPED, record->stamped);
    tally_set(&owner.ledger->store.archive, record->tally, &numbers);
}

void loss_restore(struct ledger *ledger, struct program *program, struct tally *tally,
                  struct cursor *in)
{
    uint64_t uid_plus_one = get_number(in, UINT64_C(1) << 32);
    struct loss_record record = {.tally = tally, .run = get_number(in, UINT64_MAX)};
    struct loss_owner owner = {ledger, NULL, program};
    struct numbers numbers;

    record.cause = loss_cause_named(get_text(in));
    record.name = get_text(in);
    if (in->bad)
        return;
    tally_read(tally, &numbers);
    record.count = numbers_get_count(&numbers, LOSS_COUNT);
    record.since = numbers_get_count(&numbers, LOSS_SINCE);
    record.until = numbers_get_count(&numbers, LOSS_UNTIL);
    record.and_others = numbers_get(&numbers, LOSS_AND_OTHERS) != 0;
    record.state = numbers_get_within(&numbers, LOSS_STATE, LOSS_IS_OVER, LOSS_IS_MADE_GOOD);
    record.stamped = numbers_get_count(&numbers, LOSS_STAMPED);
    if (uid_plus_one)
        owner.account = ledger_account(ledger, uid_plus_one - 1);
    if (program)
        tally_charge(tally, &program->weight);
    APPEND(records_of(owner), record);
}

/* The later records move up. */
static void delete_record(struct loss_owner owner, struct loss_record *record)
{
    struct loss_records *records = records_of(owner);

    tally_delete(&owner.ledger->store.archive, record->tally);
    records->count--;
    memmove(record, record + 1, (records->items + records->count - record) * sizeof(*record));
}

static void widen(struct loss_record *record, const struct loss_record *more)
{
    if (more->since < record->since)
        record->since = more->since;
    if (more->until > record->until)
        record->until = more->until;
    if (__builtin_add_overflow(record->count, more->count, &record->count))
        record->count = INT64_MAX;
    record->and_others |=
        more->and_others || (*record->name && strcmp(record->name, more->name) != 0);
}

/* If there are too many records, folds together the oldest two of the same cause and state. */
static void keep_records_few(struct loss_owner owner)
{
    struct loss_records *records = records_of(owner);
    size_t ended = 0;

    each_pointer(record, *records)
        ended += record->state != LOSS_MAY_GROW;
    if (ended <= RECORDS_KEPT)
        return;
    each_pointer(newer, *records) {
        for (struct loss_record *older = records->items; older < newer; older++) {
            if (older->cause != newer->cause || older->state != newer->state ||
                older->state == LOSS_MAY_GROW)
                continue;
            widen(older, newer);
            save(owner, older);
            delete_record(owner, newer);
            return;
        }
    }
}

/* The record has only its cause, name and run as yet. */
static struct loss_record *add_record(struct loss_owner owner, const struct ctr_loss *draft,
                                      uint64_t run)
{
    struct loss_records *records = records_of(owner);
    struct buffer description = {0};

    keep_records_few(owner);
    put_number(&description, TALLY_LOSS);
    put_number(&description, owner.program ? owner.program->tally->id : 0);
    put_number(&description, owner.account ? owner.account->uid + UINT64_C(1) : 0);
    put_number(&description, run);
    put_text(&description, loss_cause_name(draft->cause));
    put_text(&description, draft->name ? draft->name : "");
    struct tally *tally = tally_create(&owner.ledger->store.archive, NULL, false, description.items,
                                       description.count);
    struct cursor in = description_after(tally, 2);

    free(description.items);
    loss_restore(owner.ledger, owner.program, tally, &in);
    return &records->items[records->count - 1];
}

static bool is_like(const struct loss_record *record, const struct ctr_loss *draft)
{
    return record->cause == draft->cause &&
           strcmp(record->name, draft->name ? draft->name : "") == 0;
}

static void add_loss(struct loss_owner owner, struct ctr_loss draft)
{
    struct loss_record *record = NULL;

    each_pointer(earlier, *records_of(owner))
        if (is_like(earlier, &draft) && !earlier->run && earlier->since <= draft.since &&
            earlier->until <= draft.until && draft.since - CLOSELY <= earlier->until)
            record = earlier;
    if (!record) {
        record = add_record(owner, &draft, 0);
        record->since = draft.since;
    }
    widen(record, &(struct loss_record){.name = record->name,
                                        .count = draft.count,
                                        .since = draft.since,
                                        .until = draft.until});
    save(owner, record);
}

void ledger_add_loss(struct ledger *ledger, struct ctr_loss draft)
{
    add_loss((struct loss_owner){ledger}, draft);
}

void account_add_loss(struct account *account, struct ctr_loss draft)
{
    add_loss((struct loss_owner){account->ledger, account}, draft);
}

void program_add_loss(struct program *program, struct ctr_loss draft)
{
    add_loss(owner_of(program), draft);
}

static bool is_of(const struct loss_record *record, const struct instance *instance)
{
    return record->run == instance->run && record->state != LOSS_IS_MADE_GOOD;
}

/* The arena's times are by its writer's clock, which may have been wrong. */
static void update_record(struct instance *instance, const struct ctr_loss *draft)
{
    struct loss_owner owner = owner_of(instance->program);
    struct timeline *timeline = &owner.ledger->store.timeline;
    struct loss_record *record = NULL;

    each_pointer(each, instance->program->losses)
        if (is_of(each, instance) && is_like(each, draft))
            record = each;
    if (!record) {
        record = add_record(owner, draft, instance->run);
        record->since =
            timeline_date(timeline, draft->since ? draft->since : instance->identity.started, true);
    } else if (record->state == LOSS_MAY_GROW && record->count == draft->count &&
               record->stamped == draft->until && record->and_others == draft->and_others) {
        return;
    }
    if (!draft->until)
        record->until = 0;
    else if (draft->until != record->stamped)
        record->until = timeline_date(timeline, draft->until, instance->inheriting);
    record->stamped = draft->until;
    record->count = draft->count;
    record->and_others = draft->and_others;
    record->state = LOSS_MAY_GROW;
    save(owner, record);
}

static bool is_open_stall(const struct loss_record *record)
{
    return ctr_loss_is_stall(record->cause) && record->state == LOSS_MAY_GROW;
}

/* A relay that stops has not come out of its stall. */
static bool is_still_told_of(const struct loss_record *record, const struct ctr_snapshot *snapshot)
{
    ctr_each_loss(loss, snapshot)
        if (is_like(record, loss) ||
            (is_open_stall(record) && loss->cause == CTR_LOSS_RELAY_STOPPED))
            return true;
    return false;
}

/* It lasted through the newest sample. If it began after that, no range can end during it. */
static void end_stall(struct program *program, struct loss_record *record)
{
    record->state = LOSS_IS_MADE_GOOD;
    record->until = timeline_newest(&program->account->ledger->store.timeline).wall;
    if (record->since < record->until)
        save(owner_of(program), record);
    else
        delete_record(owner_of(program), record);
}

struct loss_record *program_stop(const struct program *program)
{
    each_pointer(record, program->losses)
        if (record->cause == CTR_LOSS_RELAY_STOPPED && record->state == LOSS_MAY_GROW)
            return record;
    return NULL;
}

/* An arena that has lost too many names to list tells of them all as one loss from then on. */
void instance_set_arena_losses(struct instance *instance, const struct ctr_snapshot *snapshot)
{
    struct program *program = instance->program;
    struct loss_records *records = &program->losses;

    for (size_t i = records->count; i-- > 0;) {
        struct loss_record *record = &records->items[i];

        if (!is_of(record, instance) || is_still_told_of(record, snapshot))
            continue;
        if (record->cause < CTR_LOSS_NOT_COUNTED)
            delete_record(owner_of(program), record);
        else if (is_open_stall(record))
            end_stall(program, record);
    }
    ctr_each_loss(loss, snapshot)
        if (loss->cause != CTR_LOSS_RELAY_STOPPED) /* that is for instance_end_losses() */
            update_record(instance, loss);

    /* A relay has no series before its first round, and one that never gets so far is no help. */
    struct loss_record *stop = program_stop(program);

    if (stop && instance->series.count)
        end_stall(program, stop);
}

void instance_set_loss(struct instance *instance, struct ctr_loss draft)
{
    each_pointer(record, instance->program->losses) {
        if (record->cause != draft.cause || !is_of(record, instance) ||
            (draft.count && is_like(record, &draft)))
            continue;
        record->state = LOSS_IS_MADE_GOOD;
        record->until = wall_clock();
        save(owner_of(instance->program), record);
    }
    if (draft.count)
        update_record(instance, &draft);
}

static void add_stop(struct program *program, int64_t since)
{
    struct loss_record *stop =
        add_record(owner_of(program), &(struct ctr_loss){CTR_LOSS_RELAY_STOPPED}, 0);

    stop->since = since;
    stop->state = LOSS_MAY_GROW;
    save(owner_of(program), stop);
}

void ledger_put_off_stops(struct ledger *ledger, int64_t later_than, int64_t to)
{
    each_item(account, ledger->accounts) {
        each_item(program, account->programs) {
            struct loss_record *stop = program_stop(program);

            if (!stop || stop->since <= later_than || stop->since >= to)
                continue;
            stop->since = to;
            save(owner_of(program), stop);
        }
    }
}

void instance_end_losses(struct instance *instance, int64_t time)
{
    bool was_stalled = false;

    each_pointer(record, instance->program->losses) {
        if (!is_of(record, instance))
            continue;
        was_stalled |= is_open_stall(record);
        record->state = LOSS_IS_OVER;
        if (!record->until)
            record->until = time;
        save(owner_of(instance->program), record);
    }
    if (instance->patience && !program_stop(instance->program))
        add_stop(instance->program, was_stalled ? time : time + instance->patience);
}

bool loss_describe(const struct ledger *ledger, const struct loss_record *record,
                   struct ctr_loss *loss)
{
    const struct timeline *timeline = &ledger->store.timeline;

    *loss = (struct ctr_loss){record->cause, .name = record->name, .and_others = record->and_others,
                              .count = record->count};
    if (record->since)
        loss->since = timeline_true_time(timeline, record->since);
    if (record->until)
        loss->until = timeline_true_time(timeline, record->until);
    if (!loss->until || loss->since < loss->until)
        return true;
    loss->since = loss->until;
    /* Only the length of an absence made it a loss, and that was the wrong clock's doing. */
    return record->cause != CTR_LOSS_AWAY;
}

bool losses_include(const struct loss_records *records, enum ctr_loss_cause cause)
{
    each_pointer(record, *records)
        if (record->cause == cause)
            return true;
    return false;
}

void program_delete_losses(struct program *program)
{
    each_pointer(record, program->losses)
        tally_delete(archive_of(program), record->tally);
    free(program->losses.items);
}
