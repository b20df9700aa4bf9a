/* Forgets stale series into remainders, and ended programs altogether. */
#include "common/history/ledger/forget.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/fields.h"
#include "common/history/ledger/instance.h"
#include "common/history/ledger/series.h"

#include <libcounter.h>
#include <stdlib.h>

CTR_DEFINE_COUNTER(forgotten_series, "countd", "Forgotten Series", "Stale series made remainders");
CTR_DEFINE_COUNTER(forgotten_programs, "countd", "Forgotten Programs",
                   "Totals dropped to make room");

enum {
    /* A program may grow only while it leaves free this part of what it has. */
    HEADROOM_PART = 8,
    /* Once less than this part of memory is free, ended programs are forgotten. */
    LAST_PART = 16,
    STORED_OVERHEAD = 16, /* bytes of a series in a checkpoint, besides its text and numbers */
};

#define LOG_PERIOD (60 * SECOND)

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
    each_item(series, program->series) {
        program->stale_count += series_is_stale(series);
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

/* Gives the program that has most, or NULL if none has any. */
static struct program *weigh_stale(struct ledger *ledger, size_t *total)
{
    struct program *most = NULL;

    *total = 0;
    each_item(account, ledger->accounts) {
        each_item(program, account->programs) {
            *total += stale_bytes(program);
            if (program->stale_bytes > (most ? most->stale_bytes : 0))
                most = program;
        }
    }
    return most;
}

static int64_t last_active(const struct series *series)
{
    int64_t changed_after = series->total->changed_after;

    return changed_after > series->born_after ? changed_after : series->born_after;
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

/* The remainder gets it as if it had always had it, so that it shows as no increase. */
static void keep_what_it_counted(struct series *series)
{
    struct program *program = series->program;
    struct numbers counted, before, change;

    tally_read(series->total, &counted);
    if (series->definition.kind == CTR_KIND_GAUGE || numbers_are_zero(&counted))
        return;
    struct series *remainder = series_remainder(series);

    if (series->is_remainder || remainder->holders || remainder->is_doomed || remainder == series) {
        program_add(program, PROGRAM_DROPPED, 1);
        return;
    }
    tally_read(remainder->total, &before);
    fields_of_merger(&series->definition, &counted, &before, &change);
    tally_backdate(archive_of(program), remainder->total, &change);
    tally_set_stamp(archive_of(program), remainder->total, program->tally->stamp - 1);
}

static void log_forgetting(struct program *program, size_t count)
{
    int64_t now = monotonic_clock();

    CTR_ADD(forgotten_series, (int64_t)count);
    if (program->logged_at && now - program->logged_at < LOG_PERIOD)
        return;
    program->logged_at = now;
    warning("user %u: %s has too many stale series; forgetting those that are longest idle",
            program->account->uid, program->key.name);
}

/* Forgets at least one of its series, and about that many bytes of them if it has so many. */
static void forget_stale(struct program *program, size_t bytes)
{
    struct series_list candidates = list_candidates(program);
    size_t freed = 0, count = 0, kept = 0;
    int64_t changed_after = 0;

    /* An ended instance may have a share in one. */
    program_drop_ended(program, 0);
    for (; count < candidates.count && (!count || freed < bytes); count++) {
        struct series *series = candidates.items[count];

        freed += stored_bytes(series);
        if (series->total->changed_after > changed_after)
            changed_after = series->total->changed_after;
        keep_what_it_counted(series);
        series->is_doomed = true;
    }
    each_item(series, program->series) {
        if (series->is_doomed)
            series_delete(series);
        else
            program->series.items[kept++] = series;
    }
    program->series.count = kept;
    program_raise(program, PROGRAM_FORGOTTEN_UNTIL, changed_after + 1);
    log_forgetting(program, count);
    free(candidates.items);
}

static void keep_stale_within_share(struct ledger *ledger)
{
    struct store *store = &ledger->store;
    size_t share = store->archive.size / STALE_PART, total;
    size_t limit = share + ledger->stale_excess, goal = limit - share / 16;
    struct program *most = weigh_stale(ledger, &total);

    if (total > limit) {
        /* Half at the most, since another program may have more by then. */
        for (; total > goal; most = weigh_stale(ledger, &total))
            forget_stale(most, total - goal < most->stale_bytes / 2 ? total - goal
                                                                    : most->stale_bytes / 2);
    }
    store->reserved = total < share ? total : share;
}

/* The caller takes it off its account's list. */
static void forget_program(struct program *program)
{
    struct account *account = program->account;
    struct archive *archive = archive_of(program);

    program_drop_ended(program, 0);
    each_item(series, program->series)
        series_delete(series);
    tally_delete(archive, program->marks);
    tally_delete(archive, program->tally);
    free(program->series.items);
    free(program->instances.items);
    free(program);
    ledger_add_lapse(account->ledger,
                     (struct lapse){LAPSE_FORGOTTEN, account->uid, 0, wall_clock()});
    account->ledger->generation++;
    CTR_INC(forgotten_programs);
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct tally *a = (*(struct program *const *)left)->tally;
    const struct tally *b = (*(struct program *const *)right)->tally;

    if (a->changed_after != b->changed_after)
        return a->changed_after < b->changed_after ? 1 : -1;
    return (a->id < b->id) - (a->id > b->id);
}

static void keep_programs_few(struct account *account)
{
    size_t had = account->programs.count, kept = 0;

    if (had <= MAX_PROGRAMS)
        return;
    qsort(account->programs.items, had, sizeof(*account->programs.items), compare_latest_first);
    each_item(program, account->programs) {
        if (kept < MAX_PROGRAMS - MAX_PROGRAMS / 8 || program_is_live(program))
            account->programs.items[kept++] = program;
        else
            forget_program(program);
    }
    account->programs.count = kept;
    if (kept < had)
        warning("user %u: too many programs; forgot the %zu that ended longest ago", account->uid,
                had - kept);
}

static bool forget_largest_ended_program(struct ledger *ledger, size_t larger_than)
{
    struct program **largest = NULL;

    each_item(account, ledger->accounts)
        each_pointer(program, account->programs)
            if ((*program)->weight > (largest ? (*largest)->weight : larger_than) &&
                !program_is_live(*program))
                largest = program;
    if (!largest)
        return false;
    struct program *program = *largest;
    struct account *account = program->account;

    warning("user %u: out of memory; forgot %s, the largest program that has ended", account->uid,
            program->key.name);
    *largest = account->programs.items[--account->programs.count];
    forget_program(program);
    return true;
}

/* Frees what nobody will miss much. False if there is no more of that. */
static bool free_some_memory(struct ledger *ledger)
{
    bool freed = false;
    size_t total;

    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            freed |= program_drop_ended(program, 0);
    if (freed)
        return true;
    struct program *most = weigh_stale(ledger, &total);

    if (most)
        forget_stale(most, most->stale_bytes / 2);
    return most != NULL;
}

static bool has_room(const struct program *program)
{
    return archive_of(program)->tally_bytes + program->weight / HEADROOM_PART <
           program->account->ledger->memory_limit;
}

static bool is_nearly_full(const struct ledger *ledger)
{
    return ledger->store.archive.tally_bytes >
           ledger->memory_limit - ledger->memory_limit / LAST_PART;
}

bool program_make_room(struct program *program)
{
    struct ledger *ledger = program->account->ledger;

    while (!has_room(program) && !ledger->nothing_to_free)
        ledger->nothing_to_free =
            !free_some_memory(ledger) &&
            !(is_nearly_full(ledger) && forget_largest_ended_program(ledger, program->weight));
    return has_room(program);
}

void ledger_allow_excess(struct ledger *ledger)
{
    size_t share = ledger->store.archive.size / STALE_PART, total;

    weigh_stale(ledger, &total);
    ledger->stale_excess = total > share ? total - share : 0;
    ledger->drained_through = archive_newest(&ledger->store.archive);
}

/* By one share for each block that is sealed. */
static void drain_excess(struct ledger *ledger)
{
    const struct archive *archive = &ledger->store.archive;
    size_t drained = archive->size / STALE_PART;

    if (archive->head.before <= ledger->drained_through)
        return;
    ledger->drained_through = archive->head.before;
    ledger->stale_excess -= drained < ledger->stale_excess ? drained : ledger->stale_excess;
}

void ledger_tidy(struct ledger *ledger)
{
    /* Forgetting a small program would not help, and it has done nothing to deserve it. */
    size_t worth_forgetting = ledger->memory_limit / LAST_PART;

    ledger->nothing_to_free = false;
    drain_excess(ledger);
    keep_stale_within_share(ledger);
    each_item(account, ledger->accounts)
        keep_programs_few(account);
    while (is_nearly_full(ledger) &&
           (free_some_memory(ledger) || forget_largest_ended_program(ledger, worth_forgetting)))
        continue;
}
