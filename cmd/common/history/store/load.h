/* Reads a store's file into an archive, keeping what is whole. No byte of it is trusted. */
#ifndef COMMON_HISTORY_STORE_LOAD_H
#define COMMON_HISTORY_STORE_LOAD_H

#include "common/history/store/file.h"
#include "common/history/store/journal.h"

/* What a load can find, besides a failure. */
enum load_result {
    LOADED_WHOLE,
    LOADED_DAMAGED,    /* the error says what was lost */
    LOADED_INCOMPLETE, /* likewise, and some of that is counts */
    LOADED_NOTHING_OF_VERSION_1,
};

/* Each says what was lost, and gives its result. */
#define load_incomplete(error, ...) (ctr_error_format(error, __VA_ARGS__), LOADED_INCOMPLETE)
#define load_damaged(error, ...) (ctr_error_format(error, __VA_ARGS__), LOADED_DAMAGED)

/* Whether a path names a regular file that starts as a store does. */
bool is_store_file(const char *path);

/*
 * Gives the words of the header's better copy, all 0 if neither is whole, and returns the version.
 * Fails with -EILSEQ if the file is no store. Each version has its own number of words.
 */
int load_header(const struct store_file *file, uint64_t words[HEADER_WORDS],
                struct ctr_error *error);

/*
 * Fills an empty archive, and gives it the size that the file was written with, which may be any
 * number. The file becomes current if it is whole, of this version and open for writing. Every
 * block is checked; with on_demand, its pages are then left in the file.
 */
int load_archive(struct archive *archive, struct store_file *file, struct block_file *on_demand,
                 struct replayed *replayed, struct ctr_error *error);

#endif
