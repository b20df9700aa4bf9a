/* Saves to a file beside the one named, and renames it into place. */
#include "ctr-run/save.h"

#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/format/json.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail(const char *path, int cause)
{
    die("cannot save %s: %s", path, strerror(cause));
}

/*
 * A device is written to directly anyway, and /dev/null is nobody's standard output in particular.
 */
bool is_stdout(const char *path)
{
    struct stat named, ours;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return true;
    return stat(path, &named) == 0 && !S_ISCHR(named.st_mode) && fstat(STDOUT_FILENO, &ours) == 0 &&
           named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
}

/* The mode that the file has, or would be created with. */
static mode_t mode_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0)
        return status.st_mode;
    if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
        fail(path, errno);
    mode_t mask = umask(0);

    umask(mask);
    return S_IFREG | (0666 & ~mask);
}

/* A symbolic link stays, and the file behind it is replaced. */
static void resolve(const char *path, char target[PATH_MAX])
{
    if (!realpath(path, target))
        snprintf(target, PATH_MAX, "%s", path);
}

void check_savable(const char *path)
{
    char target[PATH_MAX];

    if (is_stdout(path))
        return;
    mode_t mode = mode_of(path);

    if (S_ISDIR(mode))
        fail(path, EISDIR);
    resolve(path, target);
    if ((access(path, W_OK) < 0 && errno != ENOENT) ||
        (S_ISREG(mode) && access(dirname(target), W_OK | X_OK) < 0))
        fail(path, errno);
}

/* Returns 0 or an errno. */
static int write_and_close(const struct ctr_snapshot *snapshot, FILE *file, bool durably)
{
    int cause = 0;

    if (!file)
        return errno;
    print_snapshot_json(snapshot, file);
    if (fflush(file) != 0 || ferror(file) || (durably && fsync(fileno(file)) < 0))
        cause = errno;
    if (fclose(file) != 0 && !cause)
        cause = errno;
    return cause;
}

static int replace(const struct ctr_snapshot *snapshot, const char *path, mode_t mode)
{
    char target[PATH_MAX], directory[PATH_MAX];

    resolve(path, target);
    memcpy(directory, target, sizeof(directory));
    char *draft = format_text("%s/.ctr-run.XXXXXX", dirname(directory));
    int fd = mkstemp(draft);
    int cause = fd < 0 ? errno : write_and_close(snapshot, fdopen(fd, "w"), true);

    if (!cause) {
        (void)chmod(draft, mode & 0777); /* some file systems have no modes */
        cause = rename(draft, target) < 0 ? errno : 0;
    }
    if (cause && fd >= 0)
        unlink(draft);
    free(draft);
    return cause;
}

void save_snapshot(const struct ctr_snapshot *snapshot, const char *path)
{
    int cause;

    if (is_stdout(path))
        cause = write_and_close(snapshot, stdout, false);
    else if (S_ISREG(mode_of(path)))
        cause = replace(snapshot, path, mode_of(path));
    else
        cause = write_and_close(snapshot, fopen(path, "we"), false);
    if (cause)
        fail(path, cause);
}
