/*
 * Fills an empty ledger from a store of version 1, with every sample, total and mark. It only reads
 * the file. The store's first commit then writes a new one beside it, and renames that over it, so
 * a kill or a full disk at any point leaves the old store as it was.
 */
#ifndef COMMON_HISTORY_LEDGER_MIGRATE_H
#define COMMON_HISTORY_LEDGER_MIGRATE_H

#include "common/history/ledger/ledger.h"

/* Returns as load_archive() does. The interval says what a minute and an hour of samples are. */
int migrate_version_1(struct ledger *ledger, int64_t interval, struct ctr_error *error);

#endif
