/*
 * The store's file. Nothing that the header names is ever written over: a checkpoint and its new
 * blocks go into free room, and one write of the header then makes them the store. The journal is
 * only added to. So a kill at any instruction leaves a whole store.
 *
 * These functions wait for the disk. Once countd is sampling, only the saver's thread calls them.
 */
#ifndef COMMON_HISTORY_STORE_FILE_H
#define COMMON_HISTORY_STORE_FILE_H

#include "common/format/input/input.h"
#include "common/history/store/block.h"
#include "snapshot/error.h"

#define STORE_VERSION 3

/* The header is these words. The seal covers those after it. */
enum header_word {
    HEADER_MAGIC,
    HEADER_VERSION,
    HEADER_SEAL,
    HEADER_SALT,
    HEADER_CHECKPOINT,
    HEADER_SPARE, /* a second copy of the checkpoint */
    HEADER_CHECKPOINT_SIZE,
    HEADER_JOURNAL,
    HEADER_WORDS,
};

enum {
    HEADER_COPY = 2048, /* where its second copy is */
    HEADER_ROOM = 4096,
    ENTRY_SEAL = 8, /* bytes before an entry's records */
};

struct store_file {
    const char *path;
    const char *former; /* where the file still is, if it is yet to be moved to path; or NULL */
    char *keep_as;      /* a name to give the file before it is replaced, or NULL; freed with it */
    int fd;             /* holds the lock; -1 if there is no file */
    bool is_current;    /* fd is a whole store of this version, and is at path */
    uint64_t salt;      /* tells this journal's entries from any that lay there before */
    uint64_t checkpoint_size;
    struct extent journal;
    struct extents used; /* by the checkpoints and the blocks */
};

struct stream_block {
    size_t stream; /* its index */
    struct block *block;
};

struct stream_blocks {
    struct stream_block *items;
    size_t count, capacity;
};

/* Opens and locks the file at path, if there is one. The file is fit to close whatever happens. */
int file_open(struct store_file *file, const char *path, struct ctr_error *error);

/* Opens it with no lock, for a reader that will never write. It must be there. */
int file_open_to_read(struct store_file *file, const char *path, struct ctr_error *error);

/* Has the next checkpoint make a new file at path, and then remove this one. */
void file_move(struct store_file *file, const char *path);

/* A part of the file, or as much of it as there is. The caller frees it. */
struct buffer file_read(const struct store_file *file, struct extent extent);

/* What an entry of the journal starts with, if these bytes follow and it is at that offset. */
uint64_t entry_seal(uint64_t salt, uint64_t offset, const void *bytes, size_t size);

/* These return 0 or a negative errno. After a failure, only a checkpoint may be written. */
int file_append(struct store_file *file, const struct buffer *records, bool sync);

/* Writes the blocks that the file lacks. If it is not current, a new file takes its place. */
int file_checkpoint(struct store_file *file, const struct buffer *records,
                    const struct stream_blocks *blocks);

/* Makes an empty file, which has no path and will have no journal, hold a checkpoint. */
int file_write_new(int fd, const struct buffer *records, const struct stream_blocks *blocks);

/* For the two above: makes the file at fd hold the checkpoint, and has file describe that. */
int checkpoint_write(struct store_file *file, int fd, const struct buffer *records,
                     const struct stream_blocks *blocks);

/* Gives back the room that a failed write took, and returns its negative errno. */
int file_abandon_write(struct store_file *file);

/* False, and the file is no longer current, if it has been removed or cut short. */
bool file_check(struct store_file *file);

/*
 * Marks the file as lacking a commit, in a way that needs no room: by its time of modification. Any
 * write takes the mark off. Without it, a store that was closed cleanly and never written again
 * would seem whole. If there is no file yet, it makes an empty one, which is a loss when loaded.
 */
void file_mark_behind(const struct store_file *file);
bool file_is_behind(const struct store_file *file);

/* Bytes that the file could grow to, on its file system. */
uint64_t file_room(const struct store_file *file);

void file_close(struct store_file *file);

/* path, the word and the time: a name that nobody has, or can foresee. The caller frees it. */
char *unforeseen_name(const char *path, const char *word);

#endif
