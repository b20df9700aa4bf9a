/*
 * The ways to forget series and programs, and the limits that do not depend on memory. Stale series
 * may take a part of the store's size. Past that, the user who has most of them gives way, with the
 * program that has most. So one with a steady set of series never loses any to a neighbour's
 * growth.
 */
#ifndef COMMON_HISTORY_LEDGER_FORGET_H
#define COMMON_HISTORY_LEDGER_FORGET_H

#include "common/history/ledger/ledger.h"

#define MAX_PROGRAMS 4096 /* for each user */
#define STALE_PART 4      /* stale series may take one part in this many of the store's size */

/* Each forgets whatever is over its limit. */
void ledger_limit_stale_series(struct ledger *ledger);
void account_limit_programs(struct account *account);

/* Forgets half the stale series of the account's program that has most. False if none has any. */
bool account_forget_some_stale(struct account *account);

/* Forgets so many of a live program's newest series, which its readers then take as refused. */
void program_evict_series(struct program *program, size_t count);

/* Forgets a program that has ended, and records that as a loss. */
void program_forget(struct program *program);

/* These record no loss. No live arena may have the series, and the program must have ended. */
void program_delete_doomed_series(struct program *program);
void program_delete(struct program *program);

size_t program_stale_count(struct program *program);

/* Whether series_is_kept() for any of its series. */
bool program_keeps_values(struct program *program);

/* Lets the stale series that the ledger has now stay, for the time being, however many they are. */
void ledger_allow_excess(struct ledger *ledger);

#endif
