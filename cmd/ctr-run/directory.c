/*
 * Makes and removes a run's directory. Anyone may write to it, for descendants that change user;
 * but only they know its name, since the directory above cannot be listed.
 */
#include "ctr-run/directory.h"

#include "common/message.h"
#include "read/find.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

    if (!registered)
        registered = atexit(directory_remove) == 0;
    if (!make_unique(outer, parent, "ctr-run.XXXXXX", 0711) ||
        !make_unique(inner, outer, "XXXXXX", 01777))
        die("cannot make a directory in %s: %s; set CTR_DIR", parent, strerror(errno));
    return inner;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    if (place->level > 0)
        remove(path + place->base);
    return 0;
}

/* FTW_CHDIR keeps the walk inside, should another user swap a directory for a link meanwhile. */
static bool remove_tree(const char *path)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_CHDIR) < 0 && errno == ENOENT)
        return true;
    return rmdir(path) == 0 || errno == ENOENT;
}

void directory_remove(void)
{
    char moved[PATH_MAX + 8];

    if (!*outer)
        return;
    /* Under another name, processes that outlive the command cannot add to it. */
    snprintf(moved, sizeof(moved), "%s/ended", outer);
    rename(inner, moved);
    /* The second try is for an arena that was being linked in at that moment. */
    for (int tries = 2; !remove_tree(outer);)
        if (--tries == 0) {
            warning("cannot remove %s: %s", outer, strerror(errno));
            break;
        }
    *outer = '\0';
}
