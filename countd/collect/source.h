/* A file that countd has noticed, from then until it is gone. */
#ifndef COUNTD_COLLECT_SOURCE_H
#define COUNTD_COLLECT_SOURCE_H

#include "collect/access.h"
#include "collect/intake.h"

enum source_state {
    SOURCE_WAITING,  /* to be read for the first time */
    SOURCE_DEFERRED, /* until the next scan: it cannot be opened now, or is read by another name */
    SOURCE_BAD,      /* until it changes */
    SOURCE_LIVE,
    SOURCE_ENDED,  /* counted to its end */
    SOURCE_DOOMED, /* and to be removed, once that is stored */
    SOURCE_GONE,
};

struct source {
    char *path;
    struct sampled_user *user;
    struct access access; /* by the file's own mode */
    ino_t inode;
    size_t bytes; /* in use, when it was last noticed */
    enum source_state state;
    bool foreign;
    bool hidden;  /* it has been removed, and only waits to be counted: see format/lifetime.h */
    bool listed;  /* path names it; an arena that is open is read all the same */
    bool scanned; /* the scan under way has found it */
    bool warned, was_bad; /* each is told of once, however often the file changes */
    int failure;          /* the errno of the last reading, if that has left something uncounted */
    unsigned failures;    /* in a row */
    int64_t news_since;   /* if it started before this, what it has counted so far is no increase */

    struct claim *claim; /* while it is live */
    struct intake intake;

    /* For pruning, once it has ended. */
    char *program;
    int64_t started;
    struct moment counted_at;
    uint64_t commit; /* the store's, that has its end */
    bool prunable;
};

struct sources {
    struct source **items;
    size_t count, capacity;
};

/* What all users' sources have in common. */
struct commons {
    struct ledger *ledger;
    size_t open, open_limit; /* each arena that is open takes a descriptor */
    size_t address_space;    /* that was left at the start of this pass; SIZE_MAX with no limit */
    struct access directory; /* see directory_access() */
};

/* Work is shared out by the files' owner. */
struct sampled_user {
    uid_t uid;
    struct commons *commons;
    struct sources sources;
    size_t next; /* where the last pass ran out of time */
    size_t open;
    bool needs_pruning;
    int64_t warned_at;
    unsigned warnings;
};

/* Its file's name, or the one that it had before it was hidden. */
const char *source_name(const struct source *source);

/* What claims know it by. */
uint64_t source_file(const struct source *source);

/* Who may be shown it. */
struct access source_access(const struct source *source);

/* Opens a waiting arena, if it can, so that it can be read even if its file is removed first. */
void source_hold(struct source *source);

/* Reads a waiting or a live source into the ledger, and finds out what state it is in. */
void source_read(struct source *source, const struct listing_limit *limit);

/* Whether a waiting or a live source has to be read now, or can wait for the next sample. */
bool source_needs_reading(struct source *source);

/* Call as countd stops. Its own arena counts no more, so a reboot takes nothing with that. */
void source_end_if_own(struct source *source);

/* Its path no longer names it. */
void source_unlist(struct source *source);

void source_free(struct source *source);

/* A warning about a user's files. One user cannot fill the log. */
void user_warning(struct sampled_user *user, const char *path, const char *cause);

#endif
