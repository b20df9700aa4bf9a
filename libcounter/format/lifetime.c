/* The heartbeat's rule. Writers run this too, so it uses neither stdio nor malloc. */
#include "format/lifetime.h"

#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void ctr_heartbeat_path(char *path, const char *directory, uid_t user)
{
    path = stpcpy(path, directory);
    path = stpcpy(path, "/countd.");
    path = ctr_append_number(path, user);
    stpcpy(path, ".alive");
}

/* A second link could be another user's, to a file of this user's that changes for other reasons.
 */
bool ctr_heartbeat_is_genuine(const struct stat *status, uid_t user)
{
    return S_ISREG(status->st_mode) && status->st_uid == user && status->st_nlink == 1 &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

bool ctr_has_heartbeat(const char *directory, uid_t user)
{
    char *path = alloca(strlen(directory) + CTR_HEARTBEAT_NAME_SIZE);
    struct stat status;

    ctr_heartbeat_path(path, directory, user);
    return fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           ctr_heartbeat_is_genuine(&status, user) &&
           llabs((long long)time(NULL) - status.st_mtime) <= CTR_HEARTBEAT_SECONDS;
}
