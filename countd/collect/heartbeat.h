/*
 * The file that tells exiting writers to leave their arenas to countd; see format/lifetime.h. Its
 * lock allows one countd for each user and directory.
 *
 * Its access time is the time of countd's last commit that is stored. From that, another user's
 * countd can tell when it may remove an arena that both count, and the next countd can tell whether
 * the store has gone back to an earlier state.
 */
#ifndef COUNTD_COLLECT_HEARTBEAT_H
#define COUNTD_COLLECT_HEARTBEAT_H

#include "snapshot/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct heartbeat {
    const char *directory;
    char *path;
    int fd;
    mode_t mode;         /* that the file was last given; or 0 */
    int64_t stored_time; /* by the wall clock; or 0 */
    bool is_new;         /* no countd had stored anything since the directory was last emptied */
    bool was_expected;   /* if so: arenas have waited for this one all the same */
};

/*
 * Takes the file, and leaves its times as the last countd did. Fails with -EBUSY if another countd
 * has it. The error is about heartbeat->path.
 */
int heartbeat_start(struct heartbeat *heartbeat, const char *directory, struct ctr_error *error);

/* Beats for the first time. Returns the time since the last countd did, by the files' own clock. */
int64_t heartbeat_resume(struct heartbeat *heartbeat);

/* Makes the file again if it was removed, and fails as the start does. */
int heartbeat_beat(struct heartbeat *heartbeat, struct ctr_error *error);

/* See CTR_HEARTBEAT_UNSEEN. */
void heartbeat_set_unseen(struct heartbeat *heartbeat, bool has_unseen);

void heartbeat_set_stored_time(struct heartbeat *heartbeat, int64_t time);

/* Leaves the file, so that a restart loses nothing. */
void heartbeat_stop(struct heartbeat *heartbeat);

/* That of a user's countd; 0 if it has no heartbeat. */
int64_t heartbeat_stored_time(const char *directory, uid_t uid);

/*
 * Anyone can write to the directory, and so take this or another of countd's names first. This
 * frees the name, with a warning, if another user's file has it. The error does not name it.
 */
int evict_squatter(const char *path, struct ctr_error *error);

#endif
