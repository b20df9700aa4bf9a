/* A file that countd has noticed, from then until it is gone. */
#ifndef COUNTD_COLLECT_SOURCE_H
#define COUNTD_COLLECT_SOURCE_H

#include "collect/feed.h"

enum source_state {
    SOURCE_WAITING,  /* to be opened */
    SOURCE_DEFERRED, /* until the next scan: there is no room, or it is read under another name */
    SOURCE_BAD,      /* until it changes */
    SOURCE_LIVE,
    SOURCE_ENDED,  /* counted to its end */
    SOURCE_DOOMED, /* and to be removed, once the store says so */
    SOURCE_GONE,
};

/* What decides who may see something. */
struct access {
    uid_t uid;
    gid_t gid;
    mode_t mode;
};

struct source {
    char *path;
    struct user *user;
    struct access access;
    ino_t inode;
    size_t bytes; /* in use, when it was last noticed */
    enum source_state state;
    bool foreign;
    bool listed;  /* path names it; a live arena is read all the same */
    bool scanned; /* the scan under way has found it */
    bool warned;
    unsigned failures;  /* in a row */
    int64_t news_since; /* if it started before this, what it has counted so far is no increase */

    struct claim *claim; /* while it is live */
    struct feed feed;

    /* For pruning, once it has ended. */
    char *program;
    int64_t started, counted_at;
    bool prunable;
};

struct sources {
    struct source **items;
    size_t count, capacity;
};

/* Each live arena takes a descriptor. */
struct quota {
    size_t used, limit;
};

/* Work is shared out by the files' owner. */
struct user {
    uid_t uid;
    struct ledger *ledger;
    struct quota *quota;
    struct sources sources;
    size_t next; /* where the last pass ran out of time */
    size_t open;
    bool needs_pruning;
    int64_t warned_at;
    unsigned warnings;
};

const char *source_name(const struct source *source);

/* What claims know it by. */
uint64_t source_file(const struct source *source);

/* Reads a waiting or a live source into the ledger, and finds out what state it is in. */
void source_read(struct source *source);

/* The same, but for a live arena only if it has ended. */
void source_check(struct source *source);

/* Its path no longer names it. */
void source_unlist(struct source *source);

void source_free(struct source *source);

/* A warning about a user's files. One user cannot fill the log. */
void user_warning(struct user *user, const char *path, const char *cause);

#endif
