/* Chooses between the user's file, the usual place on disk, and the directory of arenas. */
#include "place.h"

#include "common/base/memory.h"
#include "common/base/message.h"
#include "snapshot/error.h"

#include <errno.h>
#include <libgen.h>
#include <linux/magic.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ROOT_STORE "/var/lib/countd/store"

/* A home directory may be shared among machines. A container may have no id, but has a name. */
static char *name_of_machine(void)
{
    FILE *file = fopen("/etc/machine-id", "re");
    char id[33] = "";
    struct utsname system;

    if (file) {
        if (fscanf(file, "%32[0-9a-f]", id) != 1)
            *id = '\0';
        fclose(file);
    }
    uname(&system);
    return must(strdup(*id ? id : system.nodename));
}

/* As the XDG specification says, a relative path counts as none. */
static char *state_home(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

    if (state && *state == '/')
        return must(strdup(state));
    if (!home || *home != '/') {
        const struct passwd *user = getpwuid(geteuid());

        home = user ? user->pw_dir : "";
    }
    return format_text("%s/.local/state", home);
}

static char *usual_path(void)
{
    if (geteuid() == 0)
        return must(strdup(ROOT_STORE));
    char *home = state_home(), *machine = name_of_machine();
    char *path = format_text("%s/countd/%s.store", home, machine);

    free(home);
    free(machine);
    return path;
}

/* Makes each directory that leads to an absolute path. Returns 0, or an errno if it is no use. */
static int make_directories(const char *path)
{
    char *copy = must(strdup(path));
    int failure = 0;

    for (char *end = copy; !failure && (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        if (access(copy, F_OK) < 0 && mkdir(copy, 0700) < 0)
            failure = errno;
    }
    if (!failure && access(dirname(copy), W_OK) < 0)
        failure = errno;
    free(copy);
    return failure;
}

static bool is_our_file(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

/*
 * A user with no home, or a container with nothing to write to, still gets a countd. But a store
 * that is there and cannot be written is an error, or its history would seem to be gone.
 */
static struct store_place place_on_disk(char *path, char *among_arenas)
{
    int failure = make_directories(path);
    bool exists = access(path, F_OK) == 0;
    struct ctr_error error;

    if (failure && !exists) {
        ctr_error_system(&error, failure);
        warning("%s: cannot be made: %s", path, error.text);
        free(path);
        return (struct store_place){among_arenas};
    }
    if (is_our_file(among_arenas) && !exists)
        return (struct store_place){path, among_arenas};
    if (is_our_file(among_arenas))
        warning("%s: left where it is, since %s is there already", among_arenas, path);
    free(among_arenas);
    return (struct store_place){path};
}

struct store_place place_choose(const char *arena_directory, const char *named)
{
    char *usual = getenv("CTR_DIR") ? NULL : usual_path();

    /* The unit names the usual place. */
    if (named && (!usual || strcmp(named, usual) != 0)) {
        free(usual);
        return (struct store_place){must(strdup(named)), .is_named = true};
    }
    char *among_arenas = format_text("%s/countd.%u.store", arena_directory, geteuid());

    return usual ? place_on_disk(usual, among_arenas) : (struct store_place){among_arenas};
}

bool place_is_volatile(const struct store_place *place)
{
    char *copy = must(strdup(place->path));
    struct statfs system;
    bool known = statfs(dirname(copy), &system) == 0;

    free(copy);
    return known && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

void place_release(struct store_place *place)
{
    free(place->path);
    free(place->former);
}
