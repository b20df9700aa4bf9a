/*
 * The file that tells exiting writers to leave their arenas to countd; see format/lifetime.h. Its
 * lock allows one countd for each user and directory.
 */
#ifndef COUNTD_COLLECT_HEARTBEAT_H
#define COUNTD_COLLECT_HEARTBEAT_H

#include "snapshot/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct heartbeat {
    char *path;
    int fd;
};

/* Fails with -EBUSY if another countd has it. The error is about heartbeat->path. */
int heartbeat_start(struct heartbeat *heartbeat, const char *directory, struct ctr_error *error);

/* Makes the file again if it was removed, and fails as the start does. */
int heartbeat_beat(struct heartbeat *heartbeat, struct ctr_error *error);

/* Leaves the file, so that a restart loses nothing. */
void heartbeat_stop(struct heartbeat *heartbeat);

/* Whether that user's countd has run within the last minute. */
bool has_heartbeat(const char *directory, uid_t uid);

#endif
