/*
 * The file that holds a ledger; see countd-store(5). The ledger in memory is what counts, and the
 * file only follows it, by plain writes. So a full disk is an error, and nothing worse.
 */
#ifndef COUNTD_STORE_STORE_H
#define COUNTD_STORE_STORE_H

#include "snapshot/error.h"
#include "store/ledger.h"

#define STORE_MAGIC "ctrstore"
#define STORE_VERSION 1
#define MIN_RING_SIZE (INT64_C(64) << 10)
#define MAX_RING_SIZE (INT64_C(4) << 30)

/* The first block has two copies of this, in words. One write of it commits all before. */
enum { HEADER_MAGIC = 0, HEADER_VERSION = 8, HEADER_SEAL = 16, HEADER_BLOCKS = 24 };
enum { HEADER_JOURNAL = 32, HEADER_JOURNAL_SIZE = 40, HEADER_SPARE = 48 };
enum { HEADER_SIZE = 56, HEADER_COPY = 2048 };

/* A journal's entry starts with its seal, and the size of what follows these two words. */
enum { ENTRY_HEAD = 16 };

struct store {
    struct ledger ledger;
    const char *path;
    int fd;       /* holds the lock; -1 if there is no file */
    bool current; /* fd is the file at path, laid out for this ring */
    uint64_t journal, journal_size, checkpoint_size;
    uint64_t spare; /* a second copy of the checkpoint, in the blocks before the journal */
    char *keep_as;  /* a name to give the file before it is replaced, or NULL; the store frees it */
};

/*
 * Fills a new ledger from a file. Returns 0; 1 if it was damaged, and the error says what was
 * lost; -EILSEQ if it is no store; or another failure.
 */
int store_load(struct ledger *ledger, int fd, struct ctr_error *error);

/*
 * Locks and loads the file at path, if there is one, and returns as store_load() does. The store
 * is fit to use and to close whatever the result.
 */
int store_open(struct store *store, const char *path, int64_t ring_size, struct ctr_error *error);

/* Brings the file up to date, all or nothing. The first call makes it anew. */
int store_commit(struct store *store, struct ctr_error *error);

/* Notices that the file was removed or cut short, so that the next commit makes it again. */
void store_check(struct store *store);

void store_close(struct store *store);

#endif
