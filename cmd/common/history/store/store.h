/*
 * The store: numbers, their history, and the file that keeps both. It knows nothing of programs or
 * series. countd-store(5) specifies the file; this is how the parts fit.
 *
 * A TALLY is a set of numbered fields with a description, which only its owner understands. It is
 * changed by adding to it. A SAMPLE is a moment at which all tallies' numbers enter history.
 * (archive.h, timeline.h)
 *
 * What a tally gained at each recent sample is in its HEAD. After 255 samples, or fewer if they are
 * large, all heads are sealed: each becomes a CHUNK, and the chunks of a STREAM's tallies are
 * compressed into a BLOCK. A tally that did not change has no chunk, and so costs nothing. A chunk
 * starts with the tally's numbers in full, so the past is one chunk away however far back it is.
 * (chunk.h, block.h, past.h)
 *
 *   oldest                                                             newest
 *   [ tier 2: hours ][ ... ][ tier 1: minutes ][ ... ][ tier 0 ][ ... ]  heads  now
 *
 * When the blocks outgrow the store's size, old ones are rewritten with fewer samples. Counts only
 * ever rise, so leaving out a sample loses nothing about those that remain. A gauge gets fields for
 * its extremes and its mean. (tiers.h)
 *
 * All of that is in memory, and the FILE follows it. A CHECKPOINT holds every tally with its head,
 * and says where in the file each block is. The JOURNAL holds an entry for each COMMIT since, with
 * a record of each change. Loading replays them, which seals the same heads again. So each number
 * is written twice in its life, once in the journal and once in a block, and a countd with nothing
 * to count writes a few dozen bytes a sample. (journal.h, file.h, load.h)
 *
 * A commit only hands bytes to another thread. It is STORED once the kernel has them, and from then
 * on survives a kill of countd. It survives a power cut once the kernel has written it back, or a
 * checkpoint has been synced. (saver.h)
 */
#ifndef COMMON_HISTORY_STORE_STORE_H
#define COMMON_HISTORY_STORE_STORE_H

#include "common/history/store/load.h"
#include "common/history/store/saver.h"
#include "common/history/store/timeline.h"

#define USUAL_STORE_SIZE (32 << 20)
#define USUAL_INTERVAL SECOND

struct store {
    struct archive archive;
    struct timeline timeline;
    struct store_file file;
    struct block_file on_demand;
    struct saver *saver;
    struct replayed loaded;
    size_t reserved; /* bytes of the archive's size that history must leave unused */

    uint64_t commits;         /* the serial of the last */
    uint64_t checkpoints;     /* handed to the saver */
    uint64_t failures_before; /* of the saver, when the last of those was */
    int64_t retry_at;         /* when a checkpoint may next be tried, by the monotonic clock */
    size_t goal; /* bytes that history has yet to be trimmed to, since the last seal; or 0 */
    bool just_sealed;
    bool entries_dropped; /* the saver was too far behind, so a checkpoint must come next */
};

/*
 * Locks the file at path, if there is one, and loads it. Returns an enum load_result, or a failure,
 * which is -EILSEQ if it is no store. Whatever the result, the store is fit to use and to close.
 * A setting that is 0 stays as the store remembers it.
 */
int store_open(struct store *store, const char *path, struct store_settings asked,
               struct ctr_error *error);

enum block_loading { BLOCKS_AT_ONCE, BLOCKS_ON_DEMAND };

/*
 * The same for a reader, who takes no lock and never starts the store. A countd may be writing the
 * file meanwhile: if that made the load fail, the result is -EAGAIN. With blocks on demand it may
 * also spoil what is read later, so trust nothing of that if store->on_demand.has_changed.
 */
int store_open_to_read(struct store *store, const char *path, enum block_loading loading,
                       struct ctr_error *error);

/*
 * Makes the first commit, and starts the saver. A new file is written before this returns. Lack of
 * room is no failure here, since there may be some later.
 */
int store_start(struct store *store, struct ctr_error *error);

/* Ends a sample, as timeline_append() does, and makes room for it. */
void store_sample(struct store *store, struct moment moment, int64_t interval, bool after_gap);

/*
 * If anything has changed since the newest sample, ends another at a time by the wall clock, so
 * that all the store holds is in a sample. It is for a store that will not be sampled again.
 */
void store_sample_pending(struct store *store, int64_t time);

/* Whether anything has changed since the last commit. */
bool store_has_changes(const struct store *store);

/* Hands all changes to the saver. */
void store_commit(struct store *store);

/*
 * Has the file looked at, and written again if it was removed or could not be written. If a small
 * disk has kept history short, and now has more room, history may grow again.
 */
void store_check(struct store *store);

/* Makes a last commit, which says that countd stopped cleanly, and waits until that is on disk. */
void store_finish(struct store *store);

/* Bytes of history. */
size_t store_used(const struct store *store);

void store_close(struct store *store);

/* A part of a store, to be written as a store of its own. */
struct excerpt {
    const struct store *store; /* with nothing pending: see store_sample_pending() */
    struct tallies tallies;    /* by rising id, with the timeline's own among them */
    int64_t first, last;       /* samples. first may be 0, for all that there are */
};

/* Makes an empty file hold it. Returns 0 or a negative errno. */
int excerpt_write(const struct excerpt *excerpt, int fd);

#endif
