/*
 * The heartbeat's rule, and the locks. Writers run this too, so it uses neither stdio nor malloc.
 */
#include "format/lifetime.h"

#include <alloca.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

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

bool ctr_heartbeat_is_fresh(const struct stat *status, time_t now)
{
    return llabs((long long)now - status->st_mtime) <= CTR_HEARTBEAT_SECONDS;
}

bool ctr_has_heartbeat(const char *directory, uid_t user)
{
    char *path = alloca(strlen(directory) + CTR_HEARTBEAT_NAME_SIZE);
    struct stat status;

    ctr_heartbeat_path(path, directory, user);
    return fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           ctr_heartbeat_is_genuine(&status, user) && ctr_heartbeat_is_fresh(&status, time(NULL));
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
