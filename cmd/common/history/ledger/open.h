/* Opens a ledger from its store, and closes it. */
#ifndef COMMON_HISTORY_LEDGER_OPEN_H
#define COMMON_HISTORY_LEDGER_OPEN_H

#include "common/history/ledger/ledger.h"

/*
 * Opens the store at path, and migrates it if it is of an earlier version. Returns as store_open()
 * does, and is likewise fit to use whatever the result. The ledger must stay where it is. A size or
 * an interval of 0 stays as the store remembers it.
 */
int ledger_open(struct ledger *ledger, const char *path, size_t size, int64_t interval,
                struct ctr_error *error);

/* The same for a reader, who never writes to the file: see store_open_to_read(). */
int ledger_open_to_read(struct ledger *ledger, const char *path, enum block_loading loading,
                        struct ctr_error *error);

void ledger_close(struct ledger *ledger);

/* For opening. The first fills an empty ledger, and returns as load_archive() does. */
int migrate_version_1(struct ledger *ledger, struct ctr_error *error);

/* The ledger must just have been restored. */
void migrate_version_2(struct ledger *ledger);

#endif
