/* When an arena is live, and who removes it afterwards: the rules that writers and countd share. */
#ifndef CTR_FORMAT_LIFETIME_H
#define CTR_FORMAT_LIFETIME_H

#include <fcntl.h>
#include <limits.h>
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
 * The heartbeat is how writers know of a countd. countd keeps the file countd.UID.alive in
 * $CTR_DIR, touches it each second, and leaves it behind when it stops. The countd of an arena's
 * owner counts it, and so does root's.
 *
 * While either is running, writers remove nothing: countd does, once it has counted an arena. While
 * it is stopped, whoever would remove an arena hides it instead, and there it waits for countd.
 */
#define CTR_HEARTBEAT_SECONDS 60
#define CTR_WAITING_SECONDS 86400

enum ctr_countd {
    CTR_COUNTD_NONE,
    CTR_COUNTD_GONE,    /* for longer than CTR_WAITING_SECONDS */
    CTR_COUNTD_STOPPED, /* for longer than CTR_HEARTBEAT_SECONDS, or by a reboot */
    CTR_COUNTD_RUNNING,
};

/* Writes the file's path, which takes at most CTR_HEARTBEAT_NAME_SIZE bytes more than directory. */
#define CTR_HEARTBEAT_NAME_SIZE sizeof "/countd.4294967295.alive"
void ctr_heartbeat_path(char *path, const char *directory, uid_t user);

/*
 * The heartbeat has this bit of its mode while countd knows something of the present that no file
 * shows: a value from before a reboot, or a live arena whose file was deleted. Only then do the
 * commands ask it about the present.
 */
#define CTR_HEARTBEAT_UNSEEN S_IXUSR

/* Whether a file is a regular one that only this user can have touched. */
bool ctr_heartbeat_is_genuine(const struct stat *status, uid_t user);

/* What a genuine heartbeat says of its countd at a time. */
enum ctr_countd ctr_heartbeat_judge(const struct stat *status, time_t now);

/*
 * A reboot takes the heartbeat in CTR_DEFAULT_DIR, so countd also touches the directory of its
 * default store. This writes that path, for root or for the caller; false if there is none.
 */
bool ctr_state_directory(char path[PATH_MAX], const char *directory, uid_t user);

/*
 * So long after a boot, a countd that has such a directory is expected however old that is, since
 * the machine may have been off for days.
 */
#define CTR_BOOT_SECONDS 120

/* The state of one user's countd. */
enum ctr_countd ctr_countd_of(const char *directory, uid_t user, time_t now);

/* That of the owner's or of root's, whichever ran last. */
enum ctr_countd ctr_countd_for(const char *directory, uid_t owner, time_t now);

/*
 * Puts CTR_HIDDEN_PREFIX, a random number and a dot before the name of a file, so that only countd
 * finds it. The path is as for renameat(). Returns 0, or -1 with errno.
 */
#define CTR_HIDDEN_PREFIX ".ctr-removed."
int ctr_hide(int directory, const char *path);

/*
 * countd keeps a value whose arena is lost, as by a reboot. To make it drop those of some programs,
 * ctr-rm hides a symbolic link of this name, whose target is a glob for them.
 */
#define CTR_VALUES_LINK "values"

/* The name that a hidden file had, or NULL if it is not one. */
const char *ctr_name_before_hiding(const char *name);

/*
 * Once a user's hidden files take this many bytes, further arenas are removed instead. Nothing
 * frees that room while countd is stopped, so it can tell on its return whether some may have been.
 */
uint64_t ctr_waiting_limit(const char *directory);

/*
 * Pruning. Among one owner's arenas of one program that are neither live, KEPT nor LASTING, this
 * many stay: those with the latest start_time. countd also removes each EXITED one that is not
 * KEPT, as its last writer would have. While a heartbeat's file is there, however old, writers do
 * not prune those that were LEFT_FOR_COUNTD.
 */
#define CTR_ENDED_TO_KEEP 8

/*
 * A lasting arena is shared by all of one user's processes of one program, and outlives them. It is
 * live until ctr-rm marks it as EXITED; or, if its file is deleted, until its last writer has gone.
 * This is the test for one that still has a name.
 */
static inline bool ctr_lasting_is_live(const struct ctr_layout_header *header,
                                       const struct stat *status)
{
    return header->flags & CTR_LAYOUT_LASTING && !(header->flags & CTR_LAYOUT_EXITED) &&
           status->st_nlink > 0 && header->inode == status->st_ino;
}

/* Whether a writer has a lasting arena open. */
bool ctr_lasting_is_in_use(int fd);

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
