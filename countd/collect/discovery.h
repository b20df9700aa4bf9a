/* Knows which files there are, and whose: from inotify, and from scans in case that missed any. */
#ifndef COUNTD_COLLECT_DISCOVERY_H
#define COUNTD_COLLECT_DISCOVERY_H

#include "collect/source.h"

struct discovery {
    const char *directory;
    bool foreign;
    struct commons commons;
    LIST(struct sampled_user *) users;
    void *sources_by_path;
    int inotify; /* or -1 */
    int watch;   /* or -1 */
    ino_t watched;
    int64_t news_since, scanned_at;
    bool needs_scan, needs_search; /* of the directory; for other libraries' files */
    bool has_unseen;               /* countd may know something of the present that no file shows */
    bool lost;                     /* events may have been */
};

void discovery_start(struct discovery *discovery, const char *directory, bool foreign,
                     struct ledger *ledger);

/* Opens new arenas at once, in case they are removed as soon as their process has ended. */
void discovery_take_events(struct discovery *discovery);

/* Takes in what has come and gone since the last call. New files are left waiting. */
void discovery_update(struct discovery *discovery);

/* Call each second. Makes the next update a scan, if one is due or the directory is another. */
void discovery_check(struct discovery *discovery);

/* Works out has_unseen afresh. Between calls it is only ever set. */
void discovery_review_unseen(struct discovery *discovery);

void discovery_unlist(struct discovery *discovery, struct source *source);

/* What the user's hidden files take; see ctr_waiting_limit(). */
uint64_t waiting_bytes(const struct sampled_user *user);

/*
 * Removes the files that have been counted. Each stays until the commit that has its end is stored,
 * so that the next countd can count it if this one is killed. Returns whether some file still waits
 * for another countd.
 */
bool prune(struct discovery *discovery, const struct save_progress *progress);

/* Whether pruning would remove files whose counts are in no store, because too many wait. */
bool prune_will_lose(const struct discovery *discovery, const struct save_progress *progress);

/* Frees the sources that are gone. */
void discovery_sweep(struct discovery *discovery);

void discovery_stop(struct discovery *discovery);

#endif
