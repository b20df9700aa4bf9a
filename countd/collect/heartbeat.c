/* Keeps countd's sign of life. */
#include "collect/heartbeat.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/history/store/file.h"
#include "format/lifetime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FILE_CLOCK_LAG (20 * MILLISECOND) /* the kernel's file times move only at its ticks */

static char *path_of(const char *directory, uid_t uid)
{
    char *path = allocate(strlen(directory) + CTR_HEARTBEAT_NAME_SIZE, 1);

    ctr_heartbeat_path(path, directory, uid);
    return path;
}

/* 0 for a time that no countd can have set. */
static int64_t nanoseconds_of(struct timespec time)
{
    if (time.tv_sec < 0 || time.tv_sec >= INT64_MAX / SECOND)
        return 0;
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int set_times(const struct heartbeat *heartbeat)
{
    struct timespec times[2] = {{heartbeat->stored_time / SECOND, heartbeat->stored_time % SECOND},
                                {.tv_nsec = UTIME_NOW}};

    return futimens(heartbeat->fd, times);
}

/* Writers find this after a reboot, when the heartbeat is gone. A minute old is fresh enough. */
static void touch_state_directory(const struct heartbeat *heartbeat)
{
    char path[PATH_MAX];
    struct stat status;

    if (ctr_state_directory(path, heartbeat->directory, geteuid()) && stat(path, &status) == 0 &&
        ctr_heartbeat_judge(&status, time(NULL)) != CTR_COUNTD_RUNNING)
        utimensat(AT_FDCWD, path, NULL, 0);
}

int evict_squatter(const char *path, struct ctr_error *error)
{
    struct stat status;
    char *aside;
    int result = 0;

    if (lstat(path, &status) < 0 || status.st_uid == geteuid())
        return 0;
    aside = unforeseen_name(path, "aside");
    if (remove(path) == 0 || errno == ENOENT)
        warning("%s: belonged to user %u; removed", path, status.st_uid);
    else if (rename(path, aside) == 0)
        warning("%s: belonged to user %u; moved to %s", path, status.st_uid, aside);
    else
        result = ctr_fail(error, EPERM, "taken by user %u; have it removed, or set CTR_DIR",
                          status.st_uid);
    free(aside);
    return result;
}

static int take(struct heartbeat *heartbeat, struct ctr_error *error)
{
    struct stat status;
    int result = evict_squatter(heartbeat->path, error);

    if (result < 0)
        return result;
    if (lstat(heartbeat->path, &status) == 0 && !ctr_heartbeat_is_genuine(&status, geteuid()) &&
        unlink(heartbeat->path) < 0)
        return ctr_fail_system(error, errno);
    int fd = open(heartbeat->path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

    if (fd < 0)
        return ctr_fail_system(error, errno);
    if (fstat(fd, &status) < 0 || !ctr_heartbeat_is_genuine(&status, geteuid()))
        result = ctr_fail(error, EPERM, "not this user's file");
    else if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        result = ctr_fail(error, EBUSY, "a countd is already running for this user and directory");
    if (result < 0)
        close(fd);
    else
        heartbeat->fd = fd;
    return result;
}

/* Root's countd cannot tell that a user's is expected, so it keeps nothing for that one. */
static bool is_expected(const char *directory)
{
    time_t now = time(NULL);

    return ctr_countd_of(directory, geteuid(), now) == CTR_COUNTD_STOPPED &&
           (geteuid() == 0 || !heartbeat_stored_time(directory, 0));
}

int heartbeat_start(struct heartbeat *heartbeat, const char *directory, struct ctr_error *error)
{
    struct stat status;

    *heartbeat = (struct heartbeat){directory, path_of(directory, geteuid()), -1};
    if (lstat(heartbeat->path, &status) == 0 && ctr_heartbeat_is_genuine(&status, geteuid())) {
        int64_t access_time = nanoseconds_of(status.st_atim);

        heartbeat->is_new = !access_time;
        /* countd sets both together. A later access time is that of someone who read the file. */
        if (access_time - nanoseconds_of(status.st_mtim) < FILE_CLOCK_LAG)
            heartbeat->stored_time = access_time;
        return take(heartbeat, error);
    }
    heartbeat->is_new = true;
    heartbeat->was_expected = is_expected(directory);
    int result = take(heartbeat, error);

    if (result == 0 && set_times(heartbeat) < 0)
        return ctr_fail_system(error, errno);
    return result;
}

int64_t heartbeat_resume(struct heartbeat *heartbeat)
{
    struct stat before, after;

    touch_state_directory(heartbeat);
    if (fstat(heartbeat->fd, &before) < 0 || set_times(heartbeat) < 0 ||
        fstat(heartbeat->fd, &after) < 0)
        return 0;
    return nanoseconds_of(after.st_mtim) - nanoseconds_of(before.st_mtim);
}

static bool is_in_place(const struct heartbeat *heartbeat)
{
    struct stat ours, named;

    return fstat(heartbeat->fd, &ours) == 0 && lstat(heartbeat->path, &named) == 0 &&
           ours.st_ino == named.st_ino && ours.st_dev == named.st_dev;
}

int heartbeat_beat(struct heartbeat *heartbeat, struct ctr_error *error)
{
    if (heartbeat->fd >= 0 && !is_in_place(heartbeat)) {
        close(heartbeat->fd);
        heartbeat->fd = -1;
        heartbeat->mode = 0;
    }
    int result = heartbeat->fd < 0 ? take(heartbeat, error) : 0;

    if (result < 0)
        return result;
    touch_state_directory(heartbeat);
    return set_times(heartbeat) < 0 ? ctr_fail_system(error, errno) : 0;
}

void heartbeat_set_unseen(struct heartbeat *heartbeat, bool has_unseen)
{
    mode_t mode = S_IRUSR | S_IWUSR | (has_unseen ? CTR_HEARTBEAT_UNSEEN : 0);

    if (heartbeat->mode != mode && fchmod(heartbeat->fd, mode) == 0)
        heartbeat->mode = mode;
}

void heartbeat_set_stored_time(struct heartbeat *heartbeat, int64_t time)
{
    if (heartbeat->stored_time == time)
        return;
    heartbeat->stored_time = time;
    set_times(heartbeat);
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (heartbeat->fd >= 0)
        close(heartbeat->fd);
    free(heartbeat->path);
}

int64_t heartbeat_stored_time(const char *directory, uid_t uid)
{
    char *path = path_of(directory, uid);
    struct stat status;
    bool exists = lstat(path, &status) == 0 && ctr_heartbeat_is_genuine(&status, uid);

    free(path);
    return exists ? nanoseconds_of(status.st_atim) : 0;
}
