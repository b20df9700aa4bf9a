/* Forgets stale series into remainders, and ended programs altogether. */
#include "common/history/ledger/forget.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/claim.h"
#include "common/history/ledger/fields.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"

#include <stdlib.h>
#include <sys/param.h>

enum { STORED_OVERHEAD = 16 }; /* bytes of a series in a checkpoint, besides its text and numbers */

static size_t stored_bytes(const struct series *series)
{
    return STORED_OVERHEAD + series->total->description_size + series->total->other_fields.count;
}

/* A process that has just started may be about to define what the one before it had. */
static bool may_be_forgotten(const struct series *series, bool program_lives)
{
    return series_is_stale(series) && (!program_lives || series->is_remainder ||
                                       series->total->stamp + 1 < series->program->tally->stamp);
}

static size_t stale_bytes(struct program *program)
{
    if (program->stale_bytes_known)
        return program->stale_bytes;
    bool lives = program_is_live(program);

    program->stale_bytes = 0;
    program->stale_count = 0;
    program->keeps_values = false;
    each_item(series, program->series) {
        program->stale_count += series_is_stale(series);
        program->keeps_values |= series_is_kept(series);
        if (may_be_forgotten(series, lives))
            program->stale_bytes += stored_bytes(series);
    }
    program->stale_bytes_known = true;
    return program->stale_bytes;
}

size_t program_stale_count(struct program *program)
{
    stale_bytes(program);
    return program->stale_count;
}

bool program_keeps_values(struct program *program)
{
    stale_bytes(program);
    return program->keeps_values;
}

/* Gives the account's program that has most, or NULL if none has any. */
static struct program *weigh_stale_of(struct account *account, size_t *total)
{
    struct program *most = NULL;

    *total = 0;
    each_item(program, account->programs) {
        *total += stale_bytes(program);
        if (program->stale_bytes > (most ? most->stale_bytes : 0))
            most = program;
    }
    return most;
}

/* The same, of the account that has most. */
static struct program *weigh_stale(struct ledger *ledger, size_t *total)
{
    struct program *chosen = NULL;
    size_t most = 0, bytes;

    *total = 0;
    each_item(account, ledger->accounts) {
        struct program *program = weigh_stale_of(account, &bytes);

        *total += bytes;
        if (bytes > most) {
            chosen = program;
            most = bytes;
        }
    }
    return chosen;
}

static int64_t last_active(const struct series *series)
{
    return MAX(series->total->changed_after, series->born_after);
}

/* A remainder has no changes, but its stamp is the run in which it last took a series in. */
static int compare_longest_idle_first(const void *left, const void *right)
{
    const struct series *a = *(struct series *const *)left, *b = *(struct series *const *)right;

    if (last_active(a) != last_active(b))
        return last_active(a) < last_active(b) ? -1 : 1;
    if (a->total->stamp != b->total->stamp)
        return a->total->stamp < b->total->stamp ? -1 : 1;
    return (a->total->id > b->total->id) - (a->total->id < b->total->id);
}

/* Remainders go only where they are most of what is stale, as when names keep changing. */
static struct series_list list_candidates(struct program *program)
{
    struct series_list candidates = {0};
    bool lives = program_is_live(program);
    size_t of_remainders = 0;

    each_item(series, program->series)
        if (series->is_remainder && may_be_forgotten(series, lives))
            of_remainders += stored_bytes(series);
    bool remainders = of_remainders > stale_bytes(program) / 2;

    each_item(series, program->series)
        if (series->is_remainder == remainders && may_be_forgotten(series, lives))
            APPEND(&candidates, series);
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof(*candidates.items),
              compare_longest_idle_first);
    return candidates;
}

static void note_lost_total(struct program *program)
{
    program_add_loss(program, (struct ctr_loss){CTR_LOSS_FORGOTTEN_TOTALS, .until = wall_clock()});
}

/* The remainder gets it as if it had always had it, so that it shows as no increase. */
static void keep_what_it_counted(struct series *series)
{
    struct program *program = series->program;
    struct numbers counted, before, change;

    tally_read(series->total, &counted);
    if (series->definition.kind == CTR_KIND_GAUGE || numbers_are_zero(&counted))
        return;
    struct series *remainder = series_remainder(series);

    if (series->is_remainder || remainder->live_instances || remainder->is_doomed ||
        remainder == series) {
        note_lost_total(program);
        return;
    }
    tally_read(remainder->total, &before);
    fields_of_merger(&series->definition, &counted, &before, &change);
    tally_backdate(archive_of(program), remainder->total, &change);
    tally_set_stamp(archive_of(program), remainder->total, program->tally->stamp - 1);
}

void program_delete_doomed_series(struct program *program)
{
    size_t kept = 0;

    /* An ended instance may have a share in one. */
    program_drop_ended(program, 0);
    each_item(instance, program->instances)
        shares_delete_doomed(instance);
    each_item(series, program->series) {
        if (series->is_doomed)
            series_delete(series);
        else
            program->series.items[kept++] = series;
    }
    program->series.count = kept;
}

/* Its history goes with it, which answers about that time must say. */
static void doom(struct series *series)
{
    program_raise(series->program, PROGRAM_FORGOTTEN_UNTIL, series->total->changed_after + 1);
    series->is_doomed = true;
}

/* Forgets at least one of its series, and about that many bytes of them if it has so many. */
static void forget_stale(struct program *program, size_t bytes)
{
    struct series_list candidates = list_candidates(program);
    size_t freed = 0, count = 0;

    for (; count < candidates.count && (!count || freed < bytes); count++) {
        struct series *series = candidates.items[count];

        freed += stored_bytes(series);
        keep_what_it_counted(series);
        doom(series);
    }
    program_delete_doomed_series(program);
    program->account->ledger->forgotten_series += (int64_t)count;
    account_warn(program->account,
                 "%s has too many stale series; forgetting those that are longest idle",
                 program->key.name);
    free(candidates.items);
}

bool account_forget_some_stale(struct account *account)
{
    size_t total;
    struct program *most = weigh_stale_of(account, &total);

    if (most)
        forget_stale(most, most->stale_bytes / 2);
    return most != NULL;
}

static void refuse_doomed(struct arena_listing *listing)
{
    each_pointer(listed, listing->series) {
        if (*listed && (*listed)->is_doomed) {
            listing_refuse(listing, (*listed)->definition.name);
            *listed = NULL;
        }
    }
}

/*
 * No remainder is made, since a countd with more memory would count the live arenas' part again.
 * Only the part of earlier runs is then lost for good.
 */
void program_evict_series(struct program *program, size_t count)
{
    bool had_earlier_runs = false;

    for (size_t i = program->series.count - count; i < program->series.count; i++) {
        struct series *series = program->series.items[i];

        had_earlier_runs |= program->tally->stamp > series->live_instances;
        series->is_doomed = true;
    }
    if (had_earlier_runs)
        note_lost_total(program);
    each_item(claim, program->account->claims)
        if (claim->reader && claim->instance && claim->instance->program == program)
            refuse_doomed(claim->reader);
    program_delete_doomed_series(program);
}

/* The bytes that stale series may take. A full disk, which shortens history, leaves this be. */
static size_t stale_limit(const struct ledger *ledger)
{
    return ledger->store.archive.settings.size / STALE_PART;
}

void ledger_allow_excess(struct ledger *ledger)
{
    size_t total;

    weigh_stale(ledger, &total);
    ledger->stale_excess = total > stale_limit(ledger) ? total - stale_limit(ledger) : 0;
    ledger->drained_through = archive_newest(&ledger->store.archive);
}

/* By as much as the limit, for each block that is sealed. */
static void drain_excess(struct ledger *ledger)
{
    const struct archive *archive = &ledger->store.archive;
    size_t drained = stale_limit(ledger);

    if (archive->head.before <= ledger->drained_through)
        return;
    ledger->drained_through = archive->head.before;
    ledger->stale_excess -= MIN(drained, ledger->stale_excess);
}

void ledger_limit_stale_series(struct ledger *ledger)
{
    drain_excess(ledger);
    size_t usual = stale_limit(ledger), total;
    size_t limit = usual + ledger->stale_excess, goal = limit - usual / 16;
    struct program *most = weigh_stale(ledger, &total);

    if (total > limit) {
        /* Half at the most, since another program may have more by then. */
        for (; total > goal; most = weigh_stale(ledger, &total))
            forget_stale(most, MIN(total - goal, most->stale_bytes / 2));
    }
    ledger->store.reserved = MIN(total, usual);
}

void program_delete(struct program *program)
{
    struct account *account = program->account;
    struct archive *archive = archive_of(program);
    size_t kept = 0;

    each_item(other, account->programs)
        if (other != program)
            account->programs.items[kept++] = other;
    account->programs.count = kept;
    program_drop_ended(program, 0);
    each_item(series, program->series)
        series_delete(series);
    for (enum health health = 0; health < HEALTH_SERIES; health++)
        if (program->health[health])
            series_delete(program->health[health]);
    program_delete_losses(program);
    tally_delete(archive, program->marks);
    tally_delete(archive, program->surplus_marks);
    tally_delete(archive, program->tally);
    free(program->series.items);
    free(program->instances.items);
    free(program);
    account->ledger->generation++;
}

void program_forget(struct program *program)
{
    account_add_loss(program->account,
                     (struct ctr_loss){CTR_LOSS_FORGOTTEN_PROGRAMS, .until = wall_clock()});
    program->account->ledger->forgotten_programs++;
    program_delete(program);
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct tally *a = (*(struct program *const *)left)->tally;
    const struct tally *b = (*(struct program *const *)right)->tally;

    if (a->changed_after != b->changed_after)
        return a->changed_after < b->changed_after ? 1 : -1;
    return (a->id < b->id) - (a->id > b->id);
}

void account_limit_programs(struct account *account)
{
    size_t had = account->programs.count;

    if (had <= MAX_PROGRAMS)
        return;
    qsort(account->programs.items, had, sizeof(*account->programs.items), compare_latest_first);
    for (size_t i = had; i-- > MAX_PROGRAMS - MAX_PROGRAMS / 8;)
        if (!program_is_live(account->programs.items[i]))
            program_forget(account->programs.items[i]);
    if (account->programs.count < had)
        account_warn(account, "too many programs; forgot the %zu that ended longest ago",
                     had - account->programs.count);
}
