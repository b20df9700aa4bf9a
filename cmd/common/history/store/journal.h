/*
 * The archive, but for its blocks, as records: a checkpoint of everything, and then an entry for
 * each commit. Tallies' present numbers rest on these alone, so no total needs any block.
 */
#ifndef COMMON_HISTORY_STORE_JOURNAL_H
#define COMMON_HISTORY_STORE_JOURNAL_H

#include "common/history/store/archive.h"

/* What a checkpoint and each entry end with. */
struct commit {
    int64_t time; /* by the wall clock; all that had been counted by then is in it */
    bool is_last; /* countd stopped cleanly after it */
};

/* Each takes over the archive's pending records, and returns a buffer to free. */
struct buffer journal_checkpoint(struct archive *archive, struct commit commit);
struct buffer journal_entry(struct archive *archive, struct commit commit);

/* What loading has found out. */
struct replayed {
    struct commit commit; /* the last */
    int version;          /* of the file; 0 if there was none */
};

/* Applies records. No byte is trusted. False if they make no sense; some may have been applied. */
bool journal_replay(struct archive *archive, struct cursor records, struct replayed *replayed);

#endif
