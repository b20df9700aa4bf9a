/* Finds the files in which other libraries keep their counters. */
#ifndef COMMON_FORMAT_FOREIGN_FOREIGN_H
#define COMMON_FORMAT_FOREIGN_FOREIGN_H

#include "snapshot/error.h"
#include "snapshot/snapshot.h"

#include <sys/types.h>

typedef void foreign_found(void *context, const char *path);

/* The files of one process, or of all if pid is 0. */
void foreign_find(pid_t pid, foreign_found *found, void *context);

/*
 * Adds a file that was found, as one origin with its state; or, on failure, nothing. -ENOENT (it
 * has gone since) and -EAGAIN (its writer is still making it) are worth no warning.
 */
int foreign_read(const char *path, struct ctr_snapshot *snapshot, struct ctr_error *error);

#endif
