/*
 * Shares the limit on memory among users, as the store's size is shared: when it runs short, the
 * user who holds most gives way. So one who holds no more than an equal part never loses anything
 * to another. Among one user's programs, the largest is the first to be refused new series.
 */
#ifndef COMMON_HISTORY_LEDGER_MEMORY_H
#define COMMON_HISTORY_LEDGER_MEMORY_H

#include "common/history/ledger/ledger.h"

/* Call each second. Forgets whatever is over its limit, in memory or in the store. */
void ledger_tidy(struct ledger *ledger);

/* Whether the program may have one more series or share. It may forget something to make room. */
bool program_make_room(struct program *program);

/* A histogram grows with each bucket that it uses. This takes back any excess over the limit. */
void ledger_keep_to_limit(struct ledger *ledger);

/* Whether the account may have one more arena. It may not if those alone have used up its room. */
bool account_has_room(struct account *account);

#endif
