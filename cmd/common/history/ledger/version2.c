/*
 * Reads the losses of a store of version 2, and gives its programs their series of health.
 *
 * Such a store has no type of tally above 9, and keeps its losses in these places.
 * store/upgrade.c has its other differences from countd-store(5).
 *
 * A program has in field 4 how many remainders were dropped, and in field 5 when an arena was last
 * found gone. From field 16 it counts what its ended instances lost: series not published for each
 * of the arena's four reasons, observations, and series not counted. An instance has those six from
 * field 8.
 *
 * A tally of type 8 is a loss of all programs. Its description is a cause (1 not running, 2 not
 * saved, 3 programs forgotten) and a uid, and its fields are the times at which it began and ended.
 */
#include "common/history/ledger/open.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"

#include <stdlib.h>

enum { V2_DROPPED = 4, V2_VANISHED_AT = 5, V2_ENDED_LOSSES = 16 }; /* a program's fields */
enum { V2_INSTANCE_LOSSES = 8 };
enum { V2_AWAY = 1, V2_UNSAVED, V2_FORGOTTEN }; /* a lapse's causes */
enum { V2_FROM, V2_TO };                        /* and its fields */

/* Of a run of fields that count losses. */
static const enum ctr_loss_cause causes[] = {CTR_LOSS_ROOM,         CTR_LOSS_CLASH,
                                             CTR_LOSS_LIMIT,        CTR_LOSS_INVALID,
                                             CTR_LOSS_OBSERVATIONS, CTR_LOSS_NOT_COUNTED};

static void migrate_lapse(struct ledger *ledger, struct tally *tally)
{
    struct cursor in = description_after(tally, 1);
    uint64_t cause = get_number(&in, V2_FORGOTTEN);
    uid_t uid = get_number(&in, UINT32_MAX);
    struct numbers numbers;

    tally_read(tally, &numbers);
    tally_delete(&ledger->store.archive, tally);
    struct ctr_loss loss = {cause == V2_AWAY ? CTR_LOSS_AWAY : CTR_LOSS_UNSAVED,
                            .since = numbers_get_count(&numbers, V2_FROM),
                            .until = numbers_get_count(&numbers, V2_TO)};

    if (in.bad)
        return;
    if (cause == V2_FORGOTTEN) {
        loss.cause = CTR_LOSS_FORGOTTEN_PROGRAMS;
        account_add_loss(ledger_account(ledger, uid), loss);
    } else {
        ledger_add_loss(ledger, loss);
    }
}

static void migrate_live_instance(struct instance *instance)
{
    struct ctr_snapshot of_arena = {0};
    struct numbers numbers;

    tally_read(instance->tally, &numbers);
    for (size_t i = 0; i < LENGTH(causes); i++) {
        struct ctr_loss loss = {causes[i],
                                .count = numbers_get_count(&numbers, V2_INSTANCE_LOSSES + i)};

        if (loss.cause == CTR_LOSS_NOT_COUNTED)
            instance_set_loss(instance, loss);
        else if (loss.count)
            must_succeed(ctr_snapshot_add_loss(&of_arena, &loss));
    }
    instance_set_arena_losses(instance, &of_arena);
    ctr_snapshot_release(&of_arena);
}

/* The time of the first sample at which a field of the program was what it is now. */
static int64_t last_change(const struct resolution *resolution, const struct program *program,
                           unsigned field)
{
    int64_t low = 0, high = archive_newest(archive_of(program));
    struct numbers numbers;

    while (low < high) {
        int64_t middle = low + (high - low) / 2;

        past_read(resolution->past, program->tally, middle, &numbers);
        if (numbers_get_count(&numbers, field) == program_field(program, field))
            high = middle;
        else
            low = middle + 1;
    }
    int64_t sample = sample_after(resolution, low - 1);

    return sample ? sample_moment(resolution, sample).wall : 0;
}

static void migrate_count(const struct resolution *resolution, struct program *program,
                          unsigned field, enum ctr_loss_cause cause)
{
    struct ctr_loss loss = {cause, .count = program_field(program, field)};

    if (!loss.count)
        return;
    loss.until = last_change(resolution, program, field);
    program_add_loss(program, loss);
}

/* Starts were not counted, so that series begins with the processes that are known of. */
static void start_health(struct program *program)
{
    int64_t live = program_field(program, PROGRAM_LIVE),
            dead = program_field(program, PROGRAM_DEAD);
    bool has_processes = live || dead;

    each_item(instance, program->instances)
        has_processes |= !instance->lasting;
    if (!has_processes)
        return;
    program_add_health(program, HEALTH_LIVE, live, false);
    program_add_health(program, HEALTH_STARTED, live, true);
    program_add_health(program, HEALTH_STARTED, dead, true);
    program_add_health(program, HEALTH_DEAD, dead, true);
}

static void migrate_program(const struct resolution *resolution, struct program *program)
{
    int64_t vanished = program_field(program, V2_VANISHED_AT);

    start_health(program);
    if (vanished)
        program_add_loss(program, (struct ctr_loss){CTR_LOSS_VANISHED, .until = vanished});
    migrate_count(resolution, program, V2_DROPPED, CTR_LOSS_FORGOTTEN_TOTALS);
    for (size_t i = 0; i < LENGTH(causes); i++)
        migrate_count(resolution, program, V2_ENDED_LOSSES + i, causes[i]);
    each_item(instance, program->instances)
        if (instance->state == CTR_STATE_LIVE)
            migrate_live_instance(instance);
}

void migrate_version_2(struct ledger *ledger)
{
    struct archive *archive = &ledger->store.archive;
    struct resolution resolution = resolution_of(&ledger->store.timeline, past_open(archive));

    /* The list grows, and may move, as records are added. */
    for (size_t i = 0; i < archive->tallies.count; i++) {
        struct tally *tally = archive->tallies.items[i];

        if (!tally->deleted && tally->description_size && tally->description[0] == TALLY_LAPSE)
            migrate_lapse(ledger, tally);
    }
    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            migrate_program(&resolution, program);
    past_close(resolution.past);
}
