/*
 * Finds a process that writes to an arena now. Its creator may have gone, as a daemon's parent has.
 */
#ifndef COMMON_ASK_WRITERS_H
#define COMMON_ASK_WRITERS_H

#include "snapshot/snapshot.h"

#include <sys/types.h>

/* A zeroed one is empty, and is filled from /proc on its first use. */
struct writers {
    bool scanned;
    void *by_inode; /* for tsearch() */
};

/* The arena's creator if that still writes to it, or else the lowest pid that does; or 0. */
pid_t find_writer(struct writers *writers, const struct ctr_origin *origin);

#endif
