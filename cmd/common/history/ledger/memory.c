/* Chooses whose series and programs go when memory runs short. */
#include "common/history/ledger/memory.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/instance.h"

enum {
    /* A program may grow only while it leaves free this part of what it has. */
    HEADROOM_PART = 8,
    /* Once less than this part of memory is free, ended programs are forgotten. */
    LAST_PART = 16,
    /* A live program loses this part of its series at a time. */
    EVICTED_PART = 8,
    /* A user takes room from one who has more by this part, so that they do not take turns. */
    MARGIN_PART = 4,
    CLAIM_WEIGHT = 500, /* bytes, with its receipt */
};

/*
 * The newest samples are part of history, which has memory set aside. But one sample of many wide
 * histograms can be far more than that, and is copied for the journal too.
 */
static size_t memory_used(const struct ledger *ledger)
{
    const struct archive *archive = &ledger->store.archive;
    size_t set_aside = archive->settings.size / 2;
    size_t excess = archive->head_bytes > set_aside ? archive->head_bytes - set_aside : 0;

    return archive->tally_bytes + 2 * excess;
}

static size_t account_weight(const struct account *account)
{
    size_t weight = account->claims.count * CLAIM_WEIGHT;

    each_item(program, account->programs)
        weight += program->weight;
    return weight;
}

/* NULL if there is no account. */
static struct account *heaviest_account(const struct ledger *ledger)
{
    struct account *heaviest = NULL;
    size_t most = 0;

    each_item(account, ledger->accounts) {
        size_t weight = account_weight(account);

        if (weight >= most) {
            heaviest = account;
            most = weight;
        }
    }
    return heaviest;
}

/* Frees what nobody will miss much. False if there is no more of that. */
static bool free_unmissed(struct account *account)
{
    bool freed = false;

    each_item(program, account->programs)
        freed |= program_drop_ended(program, 0);
    return freed || account_forget_some_stale(account);
}

/* The heaviest that has ended, or that has any series if live ones count too. NULL if none has. */
static struct program *heaviest_program(const struct account *account, bool or_live)
{
    struct program *heaviest = NULL;

    each_item(program, account->programs)
        if ((!heaviest || program->weight > heaviest->weight) &&
            (!program_is_live(program) || (or_live && program->series.count)))
            heaviest = program;
    return heaviest;
}

static void forget_for_memory(struct program *program)
{
    account_warn(program->account, "out of memory; forgot %s, the largest program that has ended",
                 program->key.name);
    program_forget(program);
}

static bool forget_ended_program(struct account *account, size_t heavier_than)
{
    struct program *program = heaviest_program(account, false);

    if (!program || program->weight <= heavier_than)
        return false;
    forget_for_memory(program);
    return true;
}

/* Frees some of an account's memory, at whatever cost. False if it has nothing left to give. */
static bool evict(struct account *account)
{
    if (free_unmissed(account))
        return true;
    struct program *program = heaviest_program(account, true);

    if (!program)
        return false;
    if (program_is_live(program)) {
        account_warn(account, "out of memory; no longer counting the newest series of %s",
                     program->key.name);
        program_evict_series(program, program->series.count / EVICTED_PART + 1);
    } else {
        forget_for_memory(program);
    }
    return true;
}

static bool has_room(const struct program *program)
{
    const struct ledger *ledger = program->account->ledger;

    return memory_used(ledger) + program->weight / HEADROOM_PART < ledger->memory_limit;
}

static bool is_nearly_full(const struct ledger *ledger)
{
    return memory_used(ledger) > ledger->memory_limit - ledger->memory_limit / LAST_PART;
}

static bool free_some_for(struct program *program)
{
    struct account *own = program->account, *heaviest = heaviest_account(own->ledger);
    size_t weight = account_weight(own);

    if (account_weight(heaviest) > weight + weight / MARGIN_PART && evict(heaviest))
        return true;
    return free_unmissed(own) ||
           (is_nearly_full(own->ledger) && forget_ended_program(own, program->weight));
}

bool program_make_room(struct program *program)
{
    struct account *account = program->account;

    while (!has_room(program) && !account->nothing_to_free)
        account->nothing_to_free = !free_some_for(program);
    return has_room(program);
}

void ledger_keep_to_limit(struct ledger *ledger)
{
    if (memory_used(ledger) <= ledger->memory_limit || !ledger->accounts.count)
        return;
    while (is_nearly_full(ledger) && evict(heaviest_account(ledger)))
        continue;
}

bool account_has_room(struct account *account)
{
    struct ledger *ledger = account->ledger;

    ledger_keep_to_limit(ledger);
    return memory_used(ledger) <= ledger->memory_limit || account != heaviest_account(ledger);
}

void ledger_tidy(struct ledger *ledger)
{
    /* Forgetting a small program would not help, and it has done nothing to deserve it. */
    size_t worth_forgetting = ledger->memory_limit / LAST_PART;

    ledger_limit_stale_series(ledger);
    each_item(account, ledger->accounts) {
        account->nothing_to_free = false;
        account_limit_programs(account);
    }
    while (ledger->accounts.count && is_nearly_full(ledger)) {
        struct account *heaviest = heaviest_account(ledger);

        if (!free_unmissed(heaviest) && !forget_ended_program(heaviest, worth_forgetting))
            break;
    }
    ledger_keep_to_limit(ledger);
}
