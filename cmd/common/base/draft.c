/* Saves to a file beside the one named, and renames it into place. */
#include "common/base/draft.h"

#include "common/base/memory.h"
#include "common/base/message.h"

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
static mode_t mode_of(const char *path, mode_t new_mode)
{
    struct stat status;

    if (stat(path, &status) == 0)
        return status.st_mode;
    if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
        fail(path, errno);
    mode_t mask = umask(0);

    umask(mask);
    return S_IFREG | (new_mode & ~mask);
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
    mode_t mode = mode_of(path, 0);

    if (S_ISDIR(mode))
        fail(path, EISDIR);
    resolve(path, target);
    if ((access(path, W_OK) < 0 && errno != ENOENT) ||
        (S_ISREG(mode) && access(dirname(target), W_OK | X_OK) < 0))
        fail(path, errno);
}

void file_draft_open(struct file_draft *draft, const char *path, mode_t mode)
{
    char target[PATH_MAX];

    *draft = (struct file_draft){stdout, path};
    if (is_stdout(path))
        return;
    draft->mode = mode_of(path, mode);
    if (S_ISREG(draft->mode)) {
        resolve(path, target);
        draft->name = format_text("%s/.%s.XXXXXX", dirname(target), program_invocation_short_name);
        int fd = mkstemp(draft->name);

        draft->file = fd < 0 ? NULL : fdopen(fd, "w");
    } else {
        draft->file = fopen(path, "we");
    }
    if (!draft->file)
        fail(path, errno);
}

/* False with errno. */
static bool put_in_place(const struct file_draft *draft)
{
    char target[PATH_MAX];

    if (fsync(fileno(draft->file)) < 0)
        return false;
    (void)chmod(draft->name, draft->mode & 0777); /* some file systems have no modes */
    resolve(draft->path, target);
    return rename(draft->name, target) == 0;
}

void file_draft_commit(struct file_draft *draft)
{
    bool is_written = fflush(draft->file) == 0 && !ferror(draft->file);

    if (!is_written || (draft->name && !put_in_place(draft))) {
        int cause = errno;

        file_draft_discard(draft);
        fail(draft->path, cause);
    }
    free(draft->name);
    if (fclose(draft->file) != 0)
        fail(draft->path, errno);
}

void file_draft_discard(struct file_draft *draft)
{
    if (draft->name)
        unlink(draft->name);
    free(draft->name);
    fclose(draft->file);
}

void copy_rest(FILE *from, FILE *to)
{
    char bytes[BUFSIZ];

    for (size_t size; !ferror(to) && (size = fread(bytes, 1, sizeof(bytes), from)) > 0;)
        fwrite(bytes, 1, size, to);
}
