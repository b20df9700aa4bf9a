/* Keeps each user's claims, by file. */
#include "common/history/ledger/claim.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/ledger/loss.h"
#include "common/history/ledger/series.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;

    return (a->identity.file > b->identity.file) - (a->identity.file < b->identity.file);
}

struct claim *account_find_claim(const struct account *account, uint64_t file)
{
    struct claim key = {.identity.file = file};
    struct claim **found = tfind(&key, &account->claims_by_file, compare_claims);

    return found ? *found : NULL;
}

void claim_note_vanished(const struct claim *claim)
{
    struct program *program = claim->instance->program;
    int64_t sampled = timeline_newest(&program->account->ledger->store.timeline).wall;

    program_add_loss(program,
                     (struct ctr_loss){CTR_LOSS_VANISHED, .since = sampled, .until = wall_clock()});
}

/*
 * A live arena has gone while no countd was reading it, with whatever it counted last. If the last
 * countd was killed, it may even have served more of that than it had stored.
 *
 * A reboot always takes the lasting arenas. Whether that lost anything depends on how long countd
 * was stopped, which collect/absence.c judges for all programs at once.
 */
static void end_vanished(const struct claim *claim)
{
    struct instance *instance = claim->instance;
    struct program *program = instance->program;
    const struct ledger *ledger = program->account->ledger;
    bool was_killed = ledger->was_cut_off;

    if (was_killed && !claim->is_deleted)
        program_reset_for_scrapers(program);
    if (!instance->lasting || !ledger->was_emptied)
        claim_note_vanished(claim);
    instance_end(instance, was_killed ? CTR_STATE_DEAD : CTR_STATE_EXITED, wall_clock());
}

static void empty_claim(struct account *account, struct claim *claim)
{
    if (claim->instance)
        end_vanished(claim);
    tally_delete(&account->ledger->store.archive, claim->receipt);
    claim->instance = NULL;
    claim->receipt = NULL;
    claim->is_deleted = false;
}

/* Gives an empty claim, in the place of any that the file had. */
static struct claim *claim_file(struct account *account, const struct arena_identity *identity)
{
    struct claim *claim = account_find_claim(account, identity->file);

    if (claim) {
        empty_claim(account, claim);
        claim->identity = *identity;
        return claim;
    }
    claim = allocate(1, sizeof(*claim));
    claim->identity = *identity;
    must(tsearch(claim, &account->claims_by_file, compare_claims));
    APPEND(&account->claims, claim);
    return claim;
}

struct claim *claim_for(struct instance *instance)
{
    struct claim *claim = claim_file(instance->program->account, &instance->identity);

    claim->instance = instance;
    return claim;
}

static void make_receipt(struct account *account, struct claim *claim)
{
    struct buffer description = {0};

    put_number(&description, TALLY_RECEIPT);
    put_number(&description, account->uid);
    put_identity(&description, &claim->identity);
    claim->receipt = tally_create(&account->ledger->store.archive, NULL, false, description.items,
                                  description.count);
    free(description.items);
}

void account_add_receipt(struct account *account, const struct arena_identity *identity)
{
    make_receipt(account, claim_file(account, identity));
}

void claim_settle(struct claim *claim, enum ctr_state state)
{
    make_receipt(claim->instance->program->account, claim);
    instance_end(claim->instance, state, wall_clock());
    claim->instance = NULL;
}

void claim_note_deleted(struct claim *claim)
{
    struct program *program = claim->instance->program;
    const struct ledger *ledger = program->account->ledger;

    if (ledger->was_cut_off && !claim->is_deleted)
        program_reset_for_scrapers(program);
    claim->is_deleted = true;
    claim->present = true;
    instance_set_loss(claim->instance,
                      (struct ctr_loss){CTR_LOSS_DELETED, .count = 1,
                                        .since = timeline_newest(&ledger->store.timeline).wall});
}

void account_sweep_claims(struct account *account)
{
    size_t kept = 0;

    each_item(claim, account->claims) {
        if (claim->present || claim->reader) {
            claim->present = false;
            account->claims.items[kept++] = claim;
        } else {
            empty_claim(account, claim);
            tdelete(claim, &account->claims_by_file, compare_claims);
            free(claim);
        }
    }
    account->claims.count = kept;
}

void listing_refuse(struct arena_listing *listing, const char *name)
{
    if (!listing->refused++)
        listing->refused_name = must(strdup(name));
    listing->refused_others |= strcmp(listing->refused_name, name) != 0;
}

void receipt_restore(struct ledger *ledger, struct tally *tally, struct cursor *in)
{
    uid_t uid = get_number(in, UINT32_MAX);
    struct arena_identity identity = get_identity(in);

    if (!in->bad)
        claim_file(ledger_account(ledger, uid), &identity)->receipt = tally;
}

void account_free_claims(struct account *account)
{
    tdestroy(account->claims_by_file, free);
    free(account->claims.items);
}
