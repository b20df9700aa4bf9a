/* Keeps the lists of accounts and programs. */
#include "common/history/ledger/account.h"

#include "common/base/clock.h"
#include "common/base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cursor description_after(const struct tally *tally, unsigned numbers)
{
    struct cursor in = cursor_over(tally->description, tally->description_size);

    skip_magnitudes(&in, numbers);
    return in;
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
    struct cursor in = description_after(tally, 1);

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

void account_warn(struct account *account, const char *format, ...)
{
    int64_t now = monotonic_clock();
    char text[512];
    va_list arguments;

    if (account->logged_at && now - account->logged_at < MINUTE)
        return;
    account->logged_at = now;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    warning("user %u: %s", account->uid, text);
}
