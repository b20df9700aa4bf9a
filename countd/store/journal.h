/*
 * The ledger, but for the ring, as records: a checkpoint of everything, then an entry for each
 * batch of changes. Totals rest on the journal alone, so they do not care what the ring has lost.
 */
#ifndef COUNTD_STORE_JOURNAL_H
#define COUNTD_STORE_JOURNAL_H

#include "store/ledger.h"

/* Each record concerns the account and the program that were last named in its entry. */
enum record_type {
    RECORD_TIMELINE = 1,
    RECORD_ACCOUNT,
    RECORD_FRAME,
    RECORD_PROGRAM,
    RECORD_SERIES,
    RECORD_LANE,
    RECORD_TRACK,
    RECORD_MARK,
    RECORD_RECEIPT,
};

/* Each adds its records to a buffer, and takes the ledger to be saved. */
void journal_checkpoint(struct ledger *ledger, struct buffer *out);
void journal_changes(struct ledger *ledger, struct buffer *out);

/* Applies one entry. False if it makes no sense, in which case a part may have been applied. */
bool journal_replay(struct ledger *ledger, struct cursor *entry);

/* Works out, after the last entry, what the journal leaves unsaid. */
void journal_finish_replay(struct ledger *ledger);

#endif
