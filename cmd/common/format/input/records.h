/*
 * What the readers of a saved snapshot share, whether it is JSON or text. Each record names its
 * origin, and they may come in any order. A later release may have written kinds of series that
 * this one does not know.
 */
#ifndef COMMON_FORMAT_INPUT_RECORDS_H
#define COMMON_FORMAT_INPUT_RECORDS_H

#include "snapshot/snapshot.h"

/* What one file has added to a snapshot. It starts with that, and zeros. */
struct file_records {
    struct ctr_snapshot *snapshot;
    void *origins;
    int64_t left_out;
    char example[400]; /* the name and kind of the first that was */
};

/* The origin with the draft's arena, program, user and pid; added from it if it is new. */
struct ctr_origin *records_origin(struct file_records *records, const struct ctr_origin *draft);

/* The same, but one of another pid will do. */
struct ctr_origin *records_origin_of_any_pid(struct file_records *records,
                                             const struct ctr_origin *draft);

/* Notes a series of an unknown kind. */
void records_leave_out(struct file_records *records, const char *name, const char *kind);

/* Adds one loss for all that were left out, and frees the rest. */
void records_end(struct file_records *records, const char *path);

#endif
