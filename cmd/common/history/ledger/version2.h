/*
 * A store of version 2 has no type of tally above 9, and keeps its losses in these places.
 * store/upgrade.h has its other differences from countd-store(5).
 *
 * A program has in field 4 how many remainders were dropped, and in field 5 when an arena was last
 * found gone. From field 16 it counts what its ended instances lost: series not published for each
 * of the arena's four reasons, observations, and series not counted. An instance has those six from
 * field 8.
 *
 * A tally of type 8 is a loss of all programs. Its description is a cause (1 not running, 2 not
 * saved, 3 programs forgotten) and a uid, and its fields are the times at which it began and ended.
 */
#ifndef COMMON_HISTORY_LEDGER_VERSION2_H
#define COMMON_HISTORY_LEDGER_VERSION2_H

#include "common/history/ledger/ledger.h"

/* Makes records of them, in a ledger that has just been restored. */
void migrate_version_2(struct ledger *ledger);

#endif
