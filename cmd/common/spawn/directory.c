/*
 * Makes and removes a run's directory. Anyone may write to it, for descendants that change user;
 * but only they know its name, since the directory above cannot be listed.
 */
#include "common/spawn/child.h"

#include "common/base/message.h"
#include "read/find.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DEPTH 100

/* Static, so that every way out of the program can remove them. "" while there is none. */
static char outer[PATH_MAX], inner[PATH_MAX];

static bool make_unique(char path[PATH_MAX], const char *parent, const char *name, mode_t mode)
{
    char template[PATH_MAX];

    errno = ENAMETOOLONG;
    return snprintf(template, PATH_MAX, "%s/%s", parent, name) < PATH_MAX && mkdtemp(template) &&
           realpath(template, path) && chmod(path, mode) == 0;
}

const char *directory_make(void)
{
    static bool registered;
    const char *parent = *ctr_directory() ? ctr_directory() : "/dev/shm";

    assert(!*outer);
    if (!registered)
        registered = atexit(directory_remove) == 0;
    if (!make_unique(outer, parent, "ctr-run.XXXXXX", 0711) ||
        !make_unique(inner, outer, "XXXXXX", 01777))
        die("cannot make a directory in %s: %s; set CTR_DIR", parent, strerror(errno));
    return inner;
}

/* Follows no link, even if another user swaps one in meanwhile. */
static bool remove_tree(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (depth == MAX_DEPTH)
        return false;
    int fd = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;

    if (entries) {
        for (struct dirent *entry; (entry = readdir(entries));)
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_tree(fd, entry->d_name, depth + 1);
        closedir(entries);
    }
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

void directory_remove(void)
{
    char moved[PATH_MAX + 8];

    if (!*outer)
        return;
    /* Under another name, processes that outlive the command cannot add to it. */
    snprintf(moved, sizeof(moved), "%s/ended", outer);
    rename(inner, moved);
    remove_tree(AT_FDCWD, outer, 0);
    /* A second try, in case an arena was being linked in during the first. */
    if (!remove_tree(AT_FDCWD, outer, 0))
        warning("cannot remove %s: %s", outer, strerror(errno));
    *outer = '\0';
}
