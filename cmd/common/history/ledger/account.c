/* Keeps the lists of accounts, programs and lapses. */
#include "common/history/ledger/account.h"

#include <stdlib.h>
#include <string.h>

enum { LAPSES_KEPT = 64 };
enum { LAPSE_FROM, LAPSE_TO }; /* its tally's fields */

struct account *ledger_find_account(const struct ledger *ledger, uid_t uid)
{
    each_item(account, ledger->accounts)
        if (account->uid == uid)
            return account;
    return NULL;
}

struct account *ledger_account(struct ledger *ledger, uid_t uid)
{
    struct account *account = ledger_find_account(ledger, uid);

    if (account)
        return account;
    account = allocate(1, sizeof(*account));
    account->ledger = ledger;
    account->uid = uid;
    account->programs_stream = archive_stream(&ledger->store.archive, STREAM_PROGRAMS, uid);
    account->processes_stream = archive_stream(&ledger->store.archive, STREAM_PROCESSES, uid);
    APPEND(&ledger->accounts, account);
    return account;
}

bool program_has_key(const struct program *program, const struct program_key *key)
{
    return strcmp(program->key.name, key->name) == 0 && program->key.gid == key->gid &&
           program->key.mode == key->mode && strcmp(program->key.source, key->source) == 0;
}

struct program *program_restore(struct ledger *ledger, struct tally *tally, struct cursor *in)
{
    struct program_key key;

    key.name = get_text(in);
    key.source = get_text(in);
    key.gid = get_number(in, UINT32_MAX);
    key.mode = get_number(in, 0777);
    if (in->bad || !tally->stream || tally->stream->role != STREAM_PROGRAMS)
        return NULL;
    struct program *program = allocate(1, sizeof(*program));

    *program = (struct program){key, ledger_account(ledger, tally->stream->uid), tally};
    tally_charge(tally, &program->weight);
    APPEND(&program->account->programs, program);
    ledger->generation++;
    return program;
}

struct program *account_program(struct account *account, const struct program_key *key)
{
    struct buffer description = {0};

    each_item(program, account->programs)
        if (program_has_key(program, key))
            return program;
    put_number(&description, TALLY_PROGRAM);
    put_text(&description, key->name);
    put_text(&description, key->source);
    put_number(&description, key->gid);
    put_number(&description, key->mode);
    struct tally *tally = tally_create(&account->ledger->store.archive, account->programs_stream,
                                       false, description.items, description.count);
    struct cursor in = cursor_over(tally->description + 1, tally->description_size - 1);

    free(description.items);
    return program_restore(account->ledger, tally, &in);
}

bool program_is_live(const struct program *program)
{
    each_item(instance, program->instances)
        if (instance->state == CTR_STATE_LIVE)
            return true;
    return false;
}

struct tally *program_make_tally(struct program *program, struct stream *stream, bool is_gauge,
                                 struct buffer description)
{
    struct tally *tally =
        tally_create(archive_of(program), stream, is_gauge, description.items, description.count);

    tally_charge(tally, &program->weight);
    free(description.items);
    return tally;
}

int64_t program_field(const struct program *program, unsigned field)
{
    struct numbers numbers;

    tally_read(program->tally, &numbers);
    return numbers_get_count(&numbers, field);
}

void program_add(struct program *program, unsigned field, int64_t amount)
{
    struct numbers change;

    numbers_clear(&change);
    numbers_set(&change, field, amount);
    tally_add(archive_of(program), program->tally, &change);
}

void program_raise(struct program *program, unsigned field, int64_t value)
{
    int64_t before = program_field(program, field);

    if (value > before)
        program_add(program, field, value - before);
}

static struct lapse *find_overlap(const struct ledger *ledger, const struct lapse *lapse)
{
    each_pointer(other, ledger->lapses)
        if (other->cause == lapse->cause && other->uid == lapse->uid && other->to >= lapse->from &&
            other->from <= lapse->from)
            return other;
    return NULL;
}

static struct lapse *append_lapse(struct ledger *ledger, struct lapse lapse)
{
    struct archive *archive = &ledger->store.archive;
    struct buffer description = {0};

    if (ledger->lapses.count >= LAPSES_KEPT) {
        tally_delete(archive, ledger->lapses.items[0].tally);
        ledger->lapses.count--;
        memmove(ledger->lapses.items, ledger->lapses.items + 1,
                ledger->lapses.count * sizeof(lapse));
    }
    put_number(&description, TALLY_LAPSE);
    put_number(&description, lapse.cause);
    put_number(&description, lapse.uid);
    lapse.tally = tally_create(archive, NULL, false, description.items, description.count);
    free(description.items);
    APPEND(&ledger->lapses, lapse);
    return &ledger->lapses.items[ledger->lapses.count - 1];
}

void ledger_add_lapse(struct ledger *ledger, struct lapse lapse)
{
    struct lapse *kept = find_overlap(ledger, &lapse);
    struct numbers numbers;

    if (!kept)
        kept = append_lapse(ledger, lapse);
    if (lapse.to > kept->to)
        kept->to = lapse.to;
    numbers_clear(&numbers);
    numbers_set(&numbers, LAPSE_FROM, kept->from);
    numbers_set(&numbers, LAPSE_TO, kept->to);
    tally_set(&ledger->store.archive, kept->tally, &numbers);
}

void lapse_restore(struct ledger *ledger, struct tally *tally, struct cursor *in)
{
    struct lapse lapse = {.cause = get_number(in, LAPSE_FORGOTTEN), .tally = tally};
    struct numbers numbers;

    lapse.uid = get_number(in, UINT32_MAX);
    tally_read(tally, &numbers);
    lapse.from = numbers_get_count(&numbers, LAPSE_FROM);
    lapse.to = numbers_get_count(&numbers, LAPSE_TO);
    if (!in->bad && lapse.cause)
        APPEND(&ledger->lapses, lapse);
}
