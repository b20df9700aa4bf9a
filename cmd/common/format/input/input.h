/* Reads whatever -f names into a snapshot. */
#ifndef COMMON_FORMAT_INPUT_INPUT_H
#define COMMON_FORMAT_INPUT_INPUT_H

#include "snapshot/error.h"
#include "snapshot/filter.h"

/* A whole file in memory, followed by a NUL. */
struct input {
    const char *path; /* "-" for stdin */
    const char *bytes;
    size_t size;
    int fd;          /* to ask for its owner or its locks; -1 if there is no file */
    bool in_process; /* the file was removed, and fd is the memory of a process that maps it */
};

/* What countd's store starts with. It has a history, so it is no input: see ask/saved.h. */
#define STORE_MAGIC "ctrstore"

#define INPUT_MAX_SIZE ((size_t)512 << 20)
#define INPUT_HEAD_SIZE 16384

/*
 * A kind of file. A new one is a source file, and a line in input.c's list. recognise may be given
 * only the first INPUT_HEAD_SIZE bytes. What a failed read has added is taken back by input.c.
 */
struct input_format {
    bool (*recognise)(const struct input *input);
    int (*read)(const struct input *input, struct ctr_snapshot *snapshot, struct ctr_error *error);
};

extern const struct input_format json_format, text_format, exposition_format;
extern const struct input_format dazzle_format, mongoc_format, jvm_format, ticky_format;

/*
 * Adds an arena, a file of any known format, stdin or a directory of them to the snapshot: at
 * least what the filter wants, and on failure nothing. A bad file among good ones in a directory
 * is a loss on the snapshot; where strict, as when limits hang on the result, it is a failure.
 */
int input_read(const char *path, const struct ctr_filter *filter, bool strict,
               struct ctr_snapshot *snapshot, struct ctr_error *error);

#endif
