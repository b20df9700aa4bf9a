/*
 * The archive, but for its blocks, as records: a checkpoint of everything, and then an entry for
 * each commit. Tallies' present numbers rest on these alone, so no total needs any block.
 *
 * A record starts with its type. The encodings, and the marks (s) and (z), are countd-store(5)'s.
 *
 *    1 stream    The next stream, counting from 0: its enum stream_role, its uid, and the last
 *                sample that has left each of the three tiers.
 *    2 create    The next tally, all zeros: how many ids were passed over, its stream's index plus
 *                1 or else 0, whether it is a gauge, and its description (z).
 *    3 delete    An id.
 *    4 stamp     An id, and its stamp.
 *    5 changes   Tags (z), and amounts (z). The tags have, for each tally, its id less the one
 *                before (s), and then the tags of packed numbers. For a tally in a stream, those
 *                are its whole change since the newest sample. For any other, they are its numbers.
 *    6 backdate  An id, and packed numbers that are added at every sample alike.
 *    7 note      An id, a rank, and the note (z), which belongs to the next sample.
 *    9 commit    The time (s), in nanoseconds since the epoch, and whether countd then stopped.
 *   10 archive   Starts a checkpoint: the size that history had room for, the last id, and the list
 *                of the samples that are in heads.
 *   11 state     Follows each create in a checkpoint: the stamp; the sample after which the tally
 *                last changed; whether any block has had it; field 0 (s); the other fields, packed
 *                (z); its head (z); the head's notes (z); and packed numbers (z) to add to all that
 *                blocks say, which were backdated since it was first in one. For each change, the
 *                head has a byte with the sample's index in the list, and packed numbers. An index
 *                one past the list is the next sample.
 *   12 settings  The size for history, and the interval in nanoseconds, as the user chose them.
 *   13 sample    A sample is taken: its distance from the one before, and its weight. A gap weighs
 *                one interval at most.
 *   14 rises     Runs of ids (z), and what field 0 of each of those tallies gained (z). A run is
 *                its first id less the one after the run before (s), and a count.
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
