/* Combines the modes of a file and of the directories above it. */
#include "collect/access.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { EVERYONE = S_IRGRP | S_IROTH };

struct access access_within(struct access file, struct access directory)
{
    mode_t readers = file.mode & EVERYONE;

    if (directory.mode == EVERYONE)
        return (struct access){file.uid, file.gid, readers};
    if (directory.mode && (readers == EVERYONE || (readers & S_IRGRP && file.gid == directory.gid)))
        return (struct access){file.uid, directory.gid, S_IRGRP};
    return (struct access){file.uid};
}

static struct access searchers_of(const char *directory)
{
    struct stat status;

    if (stat(directory, &status) < 0 || !(status.st_mode & S_IXGRP))
        return (struct access){0};
    return (struct access){0, status.st_gid, status.st_mode & S_IXOTH ? EVERYONE : S_IRGRP};
}

struct access directory_access(const char *directory)
{
    struct access access = {.mode = EVERYONE};
    char *path = realpath(directory, NULL);

    if (!path)
        return (struct access){0};
    for (char *end = strchr(path, '\0'); end && end > path; end = strrchr(path, '/')) {
        *end = '\0';
        access = access_within(access, searchers_of(path));
    }
    free(path);
    return access;
}
