/* A store of version 2 has its losses in tallies of TALLY_LAPSE, and in fields of its programs. */
#ifndef COMMON_HISTORY_LEDGER_VERSION2_H
#define COMMON_HISTORY_LEDGER_VERSION2_H

#include "common/history/ledger/ledger.h"

/* Makes records of them, in a ledger that has just been restored. */
void migrate_version_2(struct ledger *ledger);

#endif
