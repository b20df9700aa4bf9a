/* Opens the store's file, adds to its journal, and replaces it. checkpoint.c has the rest. */
#include "common/history/store/file.h"

#include "common/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Seconds since the epoch. Some archivers give every file the time 0, or 1. */
enum { BEHIND_TIME = 2 };

static int check_and_lock(int fd, struct ctr_error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return ctr_fail_system(error, errno);
    if (!S_ISREG(status.st_mode))
        return ctr_fail(error, EINVAL, "not a regular file");
    if (status.st_uid != geteuid())
        return ctr_fail(error, EPERM, "belongs to another user");
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return ctr_fail(error, EBUSY, "in use by another countd");
    return ctr_fail_system(error, errno);
}

int file_open(struct store_file *file, const char *path, struct ctr_error *error)
{
    *file = (struct store_file){.path = path};
    file->fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file->fd >= 0)
        return check_and_lock(file->fd, error);
    if (errno == ELOOP)
        return ctr_fail(error, ELOOP, "a symbolic link; name the file itself");
    return errno == ENOENT ? 0 : ctr_fail_system(error, errno);
}

int file_open_to_read(struct store_file *file, const char *path, struct ctr_error *error)
{
    *file = (struct store_file){.path = path};
    file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file->fd < 0 ? ctr_fail_system(error, errno) : 0;
}

void file_move(struct store_file *file, const char *path)
{
    file->former = file->path;
    file->path = path;
    file->is_current = false;
}

struct buffer file_read(const struct store_file *file, struct extent extent)
{
    struct stat status;

    if (fstat(file->fd, &status) < 0 || extent.offset >= (uint64_t)status.st_size)
        return (struct buffer){0};
    if (extent.size > status.st_size - extent.offset)
        extent.size = status.st_size - extent.offset;
    return read_extents(file->fd, &(struct extents){&extent, 1});
}

uint64_t entry_seal(uint64_t salt, uint64_t offset, const void *bytes, size_t size)
{
    return checksum(bytes, size) ^ (salt + offset);
}

int file_abandon_write(struct store_file *file)
{
    int result = -errno;

    if (file->is_current)
        file->is_current = ftruncate(file->fd, file->journal.offset + file->journal.size) == 0;
    return result;
}

int file_append(struct store_file *file, const struct buffer *records, bool sync)
{
    struct buffer entry = {0};
    uint64_t offset = file->journal.offset + file->journal.size;
    int result = 0;

    put_bytes(&entry, (uint8_t[ENTRY_SEAL]){0}, ENTRY_SEAL);
    put_compressed(&entry, records);
    store_word(entry.items,
               entry_seal(file->salt, offset, entry.items + ENTRY_SEAL, entry.count - ENTRY_SEAL));
    if (!write_extent(file->fd, (struct extent){offset, entry.count}, entry.items) ||
        (sync && fdatasync(file->fd) < 0))
        result = file_abandon_write(file);
    else
        file->journal.size += entry.count;
    free(entry.items);
    return result;
}

char *unforeseen_name(const char *path, const char *word)
{
    return format_text("%s.%s.%" PRId64, path, word, wall_clock());
}

/* The usual name reuses the room of a draft that a kill left. Another user may have taken it. */
static int open_draft(const char *path, char **draft)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;

    *draft = format_text("%s.new", path);
    unlink(*draft);
    int fd = open(*draft, flags, 0600);

    if (fd >= 0 || errno != EEXIST)
        return fd;
    free(*draft);
    *draft = unforeseen_name(path, "new");
    return open(*draft, flags, 0600);
}

/* Gives -1 with errno. */
static int open_directory(const char *path)
{
    char *copy = must(strdup(path));
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    free(copy);
    return fd;
}

static int rename_draft(struct store_file *file, const char *draft)
{
    const char *present = file->former ? file->former : file->path;

    if (file->keep_as && link(present, file->keep_as) < 0 && errno != ENOENT)
        return -errno;
    free(file->keep_as);
    file->keep_as = NULL;
    if (rename(draft, file->path) < 0)
        return -errno;
    /* Without this, a power cut could bring the old file back. */
    int directory = open_directory(file->path);

    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    if (file->former)
        unlink(file->former);
    file->former = NULL;
    return 0;
}

static int replace_file(struct store_file *file, const struct buffer *records,
                        const struct stream_blocks *blocks)
{
    char *draft;
    int fd = open_draft(file->path, &draft);
    int result = fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;

    if (!result)
        result = checkpoint_write(file, fd, records, blocks);
    if (!result)
        result = rename_draft(file, draft);
    file->is_current = result == 0;
    if (file->is_current) {
        if (file->fd >= 0)
            close(file->fd);
        file->fd = fd;
    } else if (fd >= 0) {
        unlink(draft);
        close(fd);
    }
    free(draft);
    return result;
}

int file_checkpoint(struct store_file *file, const struct buffer *records,
                    const struct stream_blocks *blocks)
{
    if (!file_check(file))
        return replace_file(file, records, blocks);
    return checkpoint_write(file, file->fd, records, blocks);
}

bool file_check(struct store_file *file)
{
    struct stat ours, named;

    if (file->is_current && fstat(file->fd, &ours) == 0)
        file->is_current = lstat(file->path, &named) == 0 && named.st_ino == ours.st_ino &&
                           named.st_dev == ours.st_dev &&
                           (uint64_t)ours.st_size >= file->journal.offset + file->journal.size;
    return file->is_current;
}

void file_mark_behind(const struct store_file *file)
{
    if (file->fd >= 0)
        futimens(file->fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {BEHIND_TIME}});
    else
        mknod(file->path, S_IFREG | 0600, 0);
}

bool file_is_behind(const struct store_file *file)
{
    struct stat status;

    return fstat(file->fd, &status) == 0 && status.st_mtime == BEHIND_TIME;
}

uint64_t file_room(const struct store_file *file)
{
    int directory = open_directory(file->path);
    uint64_t room = UINT64_MAX;
    struct statvfs system;
    struct stat status = {0};

    if (file->fd >= 0 && !file->former)
        fstat(file->fd, &status);
    /* A file system with no fixed size says that it has no blocks. */
    if (directory >= 0 && fstatvfs(directory, &system) == 0 && system.f_blocks)
        room = (uint64_t)system.f_bavail * system.f_frsize + (uint64_t)status.st_blocks * 512;
    if (directory >= 0)
        close(directory);
    return room;
}

void file_close(struct store_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    free(file->used.items);
    free(file->keep_as);
}
