/* Keeps countd's sign of life. */
#include "collect/heartbeat.h"

#include "collect/squatter.h"
#include "common/base/memory.h"
#include "format/lifetime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *path_of(const char *directory, uid_t uid)
{
    return format_text("%s/" CTR_HEARTBEAT_FORMAT, directory, uid);
}

static bool is_genuine(const struct stat *status, uid_t uid)
{
    return S_ISREG(status->st_mode) && status->st_uid == uid && status->st_nlink == 1 &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int take(struct heartbeat *heartbeat, struct ctr_error *error)
{
    struct stat status;
    int fd, result = evict_squatter(heartbeat->path, error);

    if (result < 0)
        return result;
    if (lstat(heartbeat->path, &status) == 0 && !is_genuine(&status, geteuid()) &&
        unlink(heartbeat->path) < 0)
        return ctr_fail_system(error, errno);
    fd = open(heartbeat->path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0)
        return ctr_fail_system(error, errno);
    if (fstat(fd, &status) < 0 || !is_genuine(&status, geteuid()))
        result = ctr_fail(error, EPERM, "not this user's file");
    else if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        result = ctr_fail(error, EBUSY, "a countd is already running for this user and directory");
    if (result < 0)
        close(fd);
    else
        heartbeat->fd = fd;
    return result;
}

int heartbeat_start(struct heartbeat *heartbeat, const char *directory, struct ctr_error *error)
{
    *heartbeat = (struct heartbeat){path_of(directory, geteuid()), -1};
    return heartbeat_beat(heartbeat, error);
}

static bool is_in_place(const struct heartbeat *heartbeat)
{
    struct stat ours, named;

    return fstat(heartbeat->fd, &ours) == 0 && lstat(heartbeat->path, &named) == 0 &&
           ours.st_ino == named.st_ino && ours.st_dev == named.st_dev;
}

int heartbeat_beat(struct heartbeat *heartbeat, struct ctr_error *error)
{
    int result;

    if (heartbeat->fd >= 0 && !is_in_place(heartbeat)) {
        close(heartbeat->fd);
        heartbeat->fd = -1;
    }
    if (heartbeat->fd < 0 && (result = take(heartbeat, error)) < 0)
        return result;
    return futimens(heartbeat->fd, NULL) < 0 ? ctr_fail_system(error, errno) : 0;
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (heartbeat->fd >= 0)
        close(heartbeat->fd);
    free(heartbeat->path);
}

bool has_heartbeat(const char *directory, uid_t uid)
{
    char *path = path_of(directory, uid);
    struct stat status;
    bool fresh = lstat(path, &status) == 0 && is_genuine(&status, uid) &&
                 status.st_mtime >= time(NULL) - CTR_HEARTBEAT_SECONDS;

    free(path);
    return fresh;
}
