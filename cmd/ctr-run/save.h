/* Writes a snapshot to a file, whole or not at all. */
#ifndef CTR_RUN_SAVE_H
#define CTR_RUN_SAVE_H

#include "snapshot/snapshot.h"

/* Whether the path is "-", or another name for what standard output leads to. */
bool is_stdout(const char *path);

/* Dies if saving is bound to fail, before a long run is wasted. */
void check_savable(const char *path);

/* A device or a pipe is written directly, and "-" is stdout. Dies on failure. */
void save_snapshot(const struct ctr_snapshot *snapshot, const char *path);

#endif
