/* Users and their programs. */
#ifndef COMMON_HISTORY_LEDGER_ACCOUNT_H
#define COMMON_HISTORY_LEDGER_ACCOUNT_H

#include "common/history/ledger/ledger.h"

static inline struct archive *archive_of(const struct program *program)
{
    return &program->account->ledger->store.archive;
}

/* A tally's description after so many numbers, such as its type and its owner's id. */
struct cursor description_after(const struct tally *tally, unsigned numbers);

struct account *ledger_find_account(const struct ledger *ledger, uid_t uid);

/* These find what is asked for, or make it. */
struct account *ledger_account(struct ledger *ledger, uid_t uid);
struct program *account_program(struct account *account, const struct program_key *key);

bool program_has_key(const struct program *program, const struct program_key *key);
bool program_is_live(const struct program *program);

/* Makes one of the program's tallies, and frees the description. */
struct tally *program_make_tally(struct program *program, struct stream *stream, bool is_gauge,
                                 struct buffer description);

int64_t program_field(const struct program *program, unsigned field);
void program_add(struct program *program, unsigned field, int64_t amount);
void program_raise(struct program *program, unsigned field, int64_t value);

/* Logs what was forgotten of a user's, but no more than once a minute. */
void account_warn(struct account *account, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * The functions that restore something get its tally, and the description after the type. They give
 * NULL, or do nothing, if that makes no sense.
 */
struct program *program_restore(struct ledger *ledger, struct tally *tally, struct cursor *in);

#endif
