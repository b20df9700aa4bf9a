/* Writes a snapshot to a file, whole or not at all. */
#ifndef CTR_RUN_SAVE_H
#define CTR_RUN_SAVE_H

#include "snapshot/snapshot.h"

/* Dies if saving is bound to fail, before a long run is wasted. */
void check_savable(const char *path);

/* A device or a pipe is written directly, and "-" is stdout. Dies on failure. */
void save_snapshot(const struct ctr_snapshot *snapshot, const char *path);

#endif
