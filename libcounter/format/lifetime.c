/* The rules of format/lifetime.h. Writers run this too, so it uses neither streams nor malloc. */
#include "format/lifetime.h"

#include <alloca.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define MOST_WAITING_BYTES (64 << 20)
#define WAITING_PART 4 /* of the file system */

void ctr_heartbeat_path(char *path, const char *directory, uid_t user)
{
    path = stpcpy(path, directory);
    path = stpcpy(path, "/countd.");
    path = ctr_append_number(path, user);
    stpcpy(path, ".alive");
}

/*
 * A second link could be another user's, to a file of this user's that changes for other reasons.
 */
bool ctr_heartbeat_is_genuine(const struct stat *status, uid_t user)
{
    return S_ISREG(status->st_mode) && status->st_uid == user && status->st_nlink == 1 &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* A time in the future means that the clock was set back, and not that countd is gone. */
enum ctr_countd ctr_heartbeat_judge(const struct stat *status, time_t now)
{
    if (status->st_mtime < now - CTR_WAITING_SECONDS)
        return CTR_COUNTD_GONE;
    if (llabs((long long)now - status->st_mtime) > CTR_HEARTBEAT_SECONDS)
        return CTR_COUNTD_STOPPED;
    return CTR_COUNTD_RUNNING;
}

static bool join_path(char path[PATH_MAX], const char *start, const char *end)
{
    if (!start || *start != '/' || strlen(start) + strlen(end) >= PATH_MAX)
        return false;
    stpcpy(stpcpy(path, start), end);
    return true;
}

bool ctr_state_directory(char path[PATH_MAX], const char *directory, uid_t user)
{
    if (strcmp(directory, CTR_DEFAULT_DIR) != 0)
        return false;
    if (user == 0)
        return join_path(path, "/var/lib", "/countd");
    return user == geteuid() && (join_path(path, secure_getenv("XDG_STATE_HOME"), "/countd") ||
                                 join_path(path, secure_getenv("HOME"), "/.local/state/countd"));
}

/* Not inlined, so that only a machine with no heartbeat needs stack for the path. */
__attribute__((noinline)) static bool ran_before_reboot(const char *directory, uid_t user,
                                                        time_t now)
{
    char path[PATH_MAX];
    struct stat status;
    struct timespec uptime;

    if (!ctr_state_directory(path, directory, user) || fstatat(AT_FDCWD, path, &status, 0) < 0 ||
        status.st_uid != user)
        return false;
    return ctr_heartbeat_judge(&status, now) != CTR_COUNTD_GONE ||
           (clock_gettime(CLOCK_BOOTTIME, &uptime) == 0 && uptime.tv_sec < CTR_BOOT_SECONDS);
}

enum ctr_countd ctr_countd_of(const char *directory, uid_t user, time_t now)
{
    char *path = alloca(strlen(directory) + CTR_HEARTBEAT_NAME_SIZE);
    struct stat status;

    ctr_heartbeat_path(path, directory, user);
    /* The call that gives writers their time, since faketime shifts only some calls' times. */
    if (fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        ctr_heartbeat_is_genuine(&status, user))
        return ctr_heartbeat_judge(&status, now);
    return ran_before_reboot(directory, user, now) ? CTR_COUNTD_STOPPED : CTR_COUNTD_NONE;
}

enum ctr_countd ctr_countd_for(const char *directory, uid_t owner, time_t now)
{
    enum ctr_countd owners = ctr_countd_of(directory, owner, now);

    if (owners == CTR_COUNTD_RUNNING || owner == 0)
        return owners;

    enum ctr_countd roots = ctr_countd_of(directory, 0, now);

    return roots > owners ? roots : owners;
}

/* The number keeps another user from taking the name first. */
int ctr_hide(int directory, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *hidden = alloca(strlen(path) + sizeof CTR_HIDDEN_PREFIX "4294967295.");
    char *end = stpcpy(mempcpy(hidden, path, name - path), CTR_HIDDEN_PREFIX);
    uint32_t number;

    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number)
        number = getpid();
    end = ctr_append_number(end, number);
    stpcpy(stpcpy(end, "."), name);
    return renameat(directory, path, directory, hidden);
}

const char *ctr_name_before_hiding(const char *name)
{
    if (strncmp(name, CTR_HIDDEN_PREFIX, strlen(CTR_HIDDEN_PREFIX)) != 0)
        return NULL;

    const char *dot = strchr(name + strlen(CTR_HIDDEN_PREFIX), '.');

    return dot ? dot + 1 : NULL;
}

uint64_t ctr_waiting_limit(const char *directory)
{
    struct statvfs system;

    if (statvfs(directory, &system) < 0 || !system.f_blocks)
        return MOST_WAITING_BYTES;

    uint64_t part = (uint64_t)system.f_blocks * system.f_frsize / WAITING_PART;

    return part < MOST_WAITING_BYTES ? part : MOST_WAITING_BYTES;
}

static struct flock one_byte(short type, uint32_t byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

/*
 * Call this after fcntl() has failed. gVisor has no open-file-description locks, so there flock()
 * stands in for the one lock that an arena cannot do without. It too is held by a mapping.
 */
static bool needs_flock(uint32_t byte)
{
    return errno == EINVAL && byte == CTR_LAYOUT_LOCK_LIVE;
}

int ctr_layout_is_locked(int fd, uint32_t byte)
{
    struct flock lock = one_byte(F_RDLCK, byte);

    if (fcntl(fd, F_OFD_GETLK, &lock) == 0)
        return lock.l_type != F_UNLCK;
    if (!needs_flock(byte))
        return -1;
    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        return flock(fd, LOCK_UN);
    return errno == EWOULDBLOCK ? 1 : -1;
}

bool ctr_lasting_is_in_use(int fd)
{
    struct flock lock = one_byte(F_WRLCK, CTR_LAYOUT_LOCK_IN_USE);

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
}

bool ctr_layout_lock(int fd, uint32_t byte)
{
    struct flock lock = one_byte(F_WRLCK, byte);

    if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return true;
    return needs_flock(byte) && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

bool ctr_layout_lock_shared(int fd, uint32_t byte)
{
    struct flock lock = one_byte(F_RDLCK, byte);

    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}
