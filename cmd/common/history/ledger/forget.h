/*
 * What goes when there is too much. Stale series have a share of the store's size, and everything
 * has the limit on memory. Each time it is the program that has most that gives way, so one with a
 * steady set of series never loses any to a neighbour's growth.
 */
#ifndef COMMON_HISTORY_LEDGER_FORGET_H
#define COMMON_HISTORY_LEDGER_FORGET_H

#include "common/history/ledger/ledger.h"

#define MAX_PROGRAMS 4096 /* for each user */
#define STALE_PART 4      /* stale series may take one part in this many of the store's size */

/* Call each second. Forgets whatever is over its limit. */
void ledger_tidy(struct ledger *ledger);

/* Whether the program may have one more series or share. It may forget something to make room. */
bool program_make_room(struct program *program);

size_t program_stale_count(struct program *program);

/* Lets the stale series that the ledger has now stay, for the time being, however many they are. */
void ledger_allow_excess(struct ledger *ledger);

#endif
