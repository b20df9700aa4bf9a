/* Keeps the accounts, their programs, and their claims on files. */
#include "store/ledger.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "store/frames.h"
#include "store/program.h"

#include <search.h>
#include <stdlib.h>

void ledger_init(struct ledger *ledger, size_t blocks)
{
    ledger->ring.capacity = blocks;
    ring_add_stream(&ledger->ring, &ledger->timeline.stream, TIMELINE_OWNER);
}

static void account_free(struct account *account)
{
    each_item(program, account->programs)
        program_free(program);
    tdestroy(account->claims_by_file, free);
    cells_release(&account->cells);
    free(account->programs.items);
    free(account->claims.items);
    free(account->unsaved_claims.items);
    free(account->frame.items);
    free(account);
}

void ledger_release(struct ledger *ledger)
{
    ring_release(&ledger->ring);
    each_item(account, ledger->accounts)
        account_free(account);
    free(ledger->accounts.items);
}

void ledger_record(struct ledger *ledger, struct moment moment)
{
    /* The journal has room for one sample at a time. */
    ledger->needs_checkpoint |= ledger->sample_unsaved;
    ledger->sample_unsaved = true;
    timeline_append(&ledger->timeline, &ledger->ring, moment);
    each_item(account, ledger->accounts) {
        int64_t sample = timeline_newest(&ledger->timeline);

        account->frame.count = 0;
        account->frame_unsaved = cells_record(&account->cells, &account->frame);
        frames_append(&ledger->ring, &account->stream, sample, &account->frame,
                      account->cells.count);
        account->unsaved |= account->frame_unsaved || account->stream.last == sample;
    }
}

struct account *ledger_find_account(const struct ledger *ledger, uid_t uid)
{
    each_item(account, ledger->accounts)
        if (account->uid == uid)
            return account;
    return NULL;
}

struct account *ledger_account(struct ledger *ledger, uid_t uid)
{
    struct account *made = ledger_find_account(ledger, uid);

    if (made)
        return made;
    made = allocate(1, sizeof(*made));
    made->ledger = ledger;
    made->uid = uid;
    ring_add_stream(&ledger->ring, &made->stream, uid);
    APPEND(&ledger->accounts, made);
    return made;
}

struct program *account_program(struct account *account, const struct program_key *key)
{
    struct program *made;

    each_item(program, account->programs)
        if (program_has_key(program, key))
            return program;
    made = program_new(account, key);
    APPEND(&account->programs, made);
    return made;
}

int64_t account_oldest(const struct account *account)
{
    int64_t timed = timeline_oldest(&account->ledger->timeline);
    int64_t known = stream_horizon(&account->stream);

    return timed > known ? timed : known;
}

static bool is_fuller_than(const struct account *account, unsigned eighths)
{
    return account->weight > MAX_WEIGHT / 8 * eighths ||
           account->programs.count > MAX_PROGRAMS / 8 * (eighths + 1);
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = program_end(*(struct program *const *)left);
    int64_t b = program_end(*(struct program *const *)right);

    return (a < b) - (a > b);
}

size_t account_make_room(struct account *account)
{
    __typeof__(account->programs) *programs = &account->programs;
    size_t had = programs->count;

    if (!is_fuller_than(account, 7))
        return 0;
    qsort(programs->items, programs->count, sizeof(*programs->items), compare_latest_first);
    while (is_fuller_than(account, 6) &&
           program_end(programs->items[programs->count - 1]) != STILL_LIVE)
        program_forget(programs->items[--programs->count]);
    return had - programs->count;
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;

    return (a->file > b->file) - (a->file < b->file);
}

struct claim *account_find_claim(const struct account *account, uint64_t file)
{
    struct claim key = {.file = file};
    struct claim **found = tfind(&key, &account->claims_by_file, compare_claims);

    return found ? *found : NULL;
}

struct claim *account_claim(struct account *account, const struct occupant *occupant,
                            struct lane *lane)
{
    struct claim *claim = account_find_claim(account, occupant->file);

    if (!claim) {
        claim = allocate(1, sizeof(*claim));
        claim->file = occupant->file;
        must(tsearch(claim, &account->claims_by_file, compare_claims));
        APPEND(&account->claims, claim);
    }
    claim->started = occupant->started;
    claim->pid = occupant->pid;
    claim->lane = lane;
    return claim;
}

void claim_settle(struct claim *claim, enum ctr_state state)
{
    if (!claim->lane)
        return;
    APPEND(&claim->lane->program->account->unsaved_claims, claim);
    lane_vacate(claim->lane, state);
    claim->lane = NULL;
}

static bool is_wanted(const struct claim *claim)
{
    return claim->present || claim->attached;
}

void account_sweep_claims(struct account *account)
{
    size_t kept = 0;

    each_item(claim, account->claims)
        if (!is_wanted(claim))
            claim_settle(claim, CTR_STATE_DEAD);
    each_item(claim, account->unsaved_claims)
        if (is_wanted(claim))
            account->unsaved_claims.items[kept++] = claim;
    account->unsaved_claims.count = kept;

    kept = 0;
    each_item(claim, account->claims) {
        if (is_wanted(claim)) {
            claim->present = false;
            account->claims.items[kept++] = claim;
        } else {
            tdelete(claim, &account->claims_by_file, compare_claims);
            free(claim);
        }
    }
    account->claims.count = kept;
}
