/* When an arena is live, and who removes it afterwards: the rules that writers and countd share. */
#ifndef CTR_FORMAT_LIFETIME_H
#define CTR_FORMAT_LIFETIME_H

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "format/layout.h"

#define CTR_DEFAULT_DIR "/dev/shm"

/*
 * An arena's file is named ctr.PROGRAM.PID.RANDOM. That PROGRAM is only a hint, made safe and cut
 * short: the header has the real one.
 */
#define CTR_FILE_PREFIX "ctr."

/*
 * The heartbeat is how writers know that a countd is running. countd keeps the file
 * countd.UID.alive in $CTR_DIR, touches it at least four times in CTR_HEARTBEAT_SECONDS, and leaves
 * it behind when it stops. While an arena's owner or root has a heartbeat, writers remove nothing:
 * countd does, once it has counted an arena.
 */
#define CTR_HEARTBEAT_SECONDS 60

/* Writes the file's path, which takes at most CTR_HEARTBEAT_NAME_SIZE bytes more than directory. */
#define CTR_HEARTBEAT_NAME_SIZE sizeof "/countd.4294967295.alive"
void ctr_heartbeat_path(char *path, const char *directory, uid_t user);

/* Whether a file is a regular one that only this user can have touched. */
bool ctr_heartbeat_is_genuine(const struct stat *status, uid_t user);

/* Whether it was touched within CTR_HEARTBEAT_SECONDS of a time. */
bool ctr_heartbeat_is_fresh(const struct stat *status, time_t now);

/* Whether this user's file is genuine, and fresh now. */
bool ctr_has_heartbeat(const char *directory, uid_t user);

/*
 * Pruning. Among one owner's arenas of one program that are neither live nor KEPT, this many stay:
 * those with the latest start_time. countd also removes each EXITED one that is not KEPT, as its
 * last writer would have. While a heartbeat's file is there, however old, writers do not prune
 * those that were LEFT_FOR_COUNTD: it counts them when it is back, and they are a minute's worth at
 * most.
 */
#define CTR_ENDED_TO_KEEP 8

/*
 * A lasting arena is shared by all of one user's processes of one program, and outlives them. It is
 * live for as long as its file has a name, and nothing but ctr-rm removes it. It is also KEPT, so
 * that releases which know nothing of lasting arenas do not prune it.
 */
static inline bool ctr_lasting_is_live(const struct ctr_layout_header *header,
                                       const struct stat *status)
{
    return header->flags & CTR_LAYOUT_LASTING && status->st_nlink > 0 &&
           header->inode == status->st_ino;
}

/*
 * 1 if a writer holds the lock on this byte of the file, 0 if none does, -1 with errno. A read-only
 * descriptor will do. Only write locks are seen, so a mere reader cannot make an arena look live.
 * Test CTR_LAYOUT_LOCK_LIVE before reading: if it is free, the values that follow are final.
 */
int ctr_layout_is_locked(int fd, uint32_t byte);

/*
 * Each takes a lock without waiting, and returns false with errno if it cannot. The lock lasts
 * while fd, or a mapping made through it, does.
 */
bool ctr_layout_lock(int fd, uint32_t byte);
bool ctr_layout_lock_shared(int fd, uint32_t byte);

#endif
