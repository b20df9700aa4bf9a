/*
 * Writes a file whole or not at all: as a draft beside it, which is then renamed into place. A
 * device or a pipe is written directly, and "-" is stdout. Each of these dies on failure.
 */
#ifndef COMMON_BASE_DRAFT_H
#define COMMON_BASE_DRAFT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct file_draft {
    FILE *file; /* to write to */

    /* The rest is private. */
    const char *path;
    char *name; /* of the draft; NULL if there is none */
    mode_t mode;
};

/* Whether the path is "-", or another name for what standard output leads to. */
bool is_stdout(const char *path);

/* Dies if saving is bound to fail, before a long run is wasted. */
void check_savable(const char *path);

/* A file that is there keeps its mode. A new one gets this mode, less the umask. */
void file_draft_open(struct file_draft *draft, const char *path, mode_t mode);

void file_draft_commit(struct file_draft *draft);

/* Leaves the file as it was. */
void file_draft_discard(struct file_draft *draft);

/* Copies what is left of one stream to another. Their own states tell of a failure. */
void copy_rest(FILE *from, FILE *to);

#endif
