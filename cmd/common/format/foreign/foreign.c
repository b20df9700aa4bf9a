/* Finds and opens other libraries' files. Anyone can write to the directories that hold them. */
#include "common/format/foreign/foreign.h"

#include "common/base/list.h"
#include "common/base/text.h"
#include "common/format/foreign/process.h"
#include "read/mappings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* The libraries fix these places: neither CTR_DIR nor TMPDIR moves them. */
#define SHARED_MEMORY "/dev/shm"
#define JVM_PARENT "/tmp"
#define JVM_PREFIX "hsperfdata_"

/* systemd keeps the /tmp of a service with PrivateTmp=yes as /tmp/systemd-private-NAME/tmp. */
#define PRIVATE_PREFIX "systemd-private-"

/* Twice the most that a JVM can be told to use. The others use far less. */
#define MAX_MEBIBYTES 4

struct foreign_search {
    pid_t pid;
    foreign_found *found;
    void *context;
    bool any_mapped; /* the process has such a file mapped */
};

static bool in_jvm_directory(const char *path)
{
    const char *name = basename(path);
    const char *parent = name > path ? memrchr(path, '/', name - path - 1) : NULL;

    return parent && starts_with(parent + 1, JVM_PREFIX);
}

/* The format that a path promises, with the pid that it names; or NULL. */
static const struct input_format *format_of(const char *path, pid_t *pid)
{
    static const struct {
        const char *prefix;
        const struct input_format *format;
    } names[] = {
        {"DzlCounters-", &dazzle_format},
        {"EggCounters-", &dazzle_format},
        {"mongoc-", &mongoc_format},
        {"", &jvm_format},
    };

    for (size_t i = 0; i < LENGTH(names); i++) {
        *pid = pid_after(basename(path), names[i].prefix);
        if (*pid && in_jvm_directory(path) == (names[i].format == &jvm_format))
            return names[i].format;
    }
    return NULL;
}

typedef void entry_visitor(struct foreign_search *search, const char *path);

/* A directory that is missing, closed to us or a symlink holds nothing. */
static void each_entry(struct foreign_search *search, const char *directory, entry_visitor *visit)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    char path[PATH_MAX];

    if (!entries) {
        if (fd >= 0)
            close(fd);
        return;
    }
    for (struct dirent *entry; (entry = readdir(entries));) {
        snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
        visit(search, path);
    }
    closedir(entries);
}

static void visit_file(struct foreign_search *search, const char *path)
{
    pid_t pid;

    if (format_of(path, &pid) && (!search->pid || pid == search->pid))
        search->found(search->context, path);
}

static void visit_jvm_directory(struct foreign_search *search, const char *path)
{
    if (starts_with(basename(path), JVM_PREFIX))
        each_entry(search, path, visit_file);
}

static void visit_tmp(struct foreign_search *search, const char *path)
{
    visit_jvm_directory(search, path);
    if (starts_with(basename(path), PRIVATE_PREFIX)) {
        char *inner = format_text("%s/tmp", path);
        struct stat status;

        if (!lstat(path, &status) && S_ISDIR(status.st_mode))
            each_entry(search, inner, visit_jvm_directory);
        free(inner);
    }
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !lstat(a, &first) && !lstat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/*
 * Reports a file by its usual path where that leads to it, so that a search by pid and a scan name
 * it alike. If it is in a container, was removed, or its creator has gone, the path goes through
 * /proc/PID/root.
 */
static bool visit_mapping(void *context, const struct ctr_mapping *mapping)
{
    struct foreign_search *search = context;
    const char *path = mapping->path;
    char rooted[PATH_MAX];
    pid_t creator;

    if (!format_of(path, &creator) ||
        snprintf(rooted, sizeof(rooted), "/proc/%d/root%s", search->pid, path) >= PATH_MAX)
        return false;
    bool usual = !mapping->removed && same_file(path, rooted) &&
                 (creator == search->pid || process_maps(creator, path, mapping->inode) > 0);

    search->found(search->context, usual ? path : rooted);
    search->any_mapped = true;
    return false;
}

void foreign_find(pid_t pid, foreign_found *found, void *context)
{
    struct foreign_search search = {pid, found, context};

    if (pid)
        ctr_walk_mappings(pid, visit_mapping, &search);
    if (search.any_mapped)
        return;
    each_entry(&search, SHARED_MEMORY, visit_file);
    each_entry(&search, JVM_PARENT, visit_tmp);
}

/* Returns a descriptor, and sets size. */
static int open_in(int directory, const char *name, size_t *size, struct ctr_error *error)
{
    struct stat status;

    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW))
        return ctr_fail_system(error, errno);
    if (!S_ISREG(status.st_mode))
        return ctr_fail(error, EINVAL, "not a regular file");
    int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    *size = MIN(status.st_size, SSIZE_MAX);
    return fd < 0 ? ctr_fail_system(error, errno) : fd;
}

/* The same by path. Neither the file nor its directory may be a symlink. */
static int open_found(const char *path, size_t *size, struct ctr_error *error)
{
    const char *name = basename(path);
    char parent[PATH_MAX];

    snprintf(parent, sizeof(parent), "%.*s", (int)(name - path - 1), path);
    int directory = open(parent, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (directory < 0)
        return ctr_fail_system(error, errno);
    int fd = open_in(directory, name, size, error);

    close(directory);
    return fd;
}

/* One pread() takes the whole file, and fails on a FIFO that has taken its place. */
static int read_file(const struct input_format *format, struct input *input, off_t offset,
                     struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    char *bytes = allocate(input->size + 1, 1);
    ssize_t size = pread(input->fd, bytes, input->size, offset);
    int result;

    input->bytes = bytes;
    input->size = size;
    if (size < 0)
        result = ctr_fail_system(error, errno);
    else if (!memcmp(bytes, "\0\0\0\0", size < 4 ? size : 4))
        result = ctr_fail(error, EAGAIN, "its writer has not finished making it");
    else if (!format->recognise(input))
        result = ctr_fail(error, EBADMSG, "its contents are not what its name says");
    else
        result = format->read(input, snapshot, error);
    free(bytes);
    return result;
}

int foreign_read(const char *path, struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    pid_t pid;
    const struct input_format *format = format_of(path, &pid);
    struct input input = {.path = path};
    off_t offset = 0;

    if (!format)
        return ctr_fail(error, EINVAL, "not named as another library's counters are");
    input.fd = open_found(path, &input.size, error);
    int result = input.fd < 0 ? input.fd : 0;

    if (result == -ENOENT)
        result = process_open_removed(&input, &offset, error);
    if (result)
        return result;
    if (input.size > MAX_MEBIBYTES << 20)
        result = ctr_fail(error, EFBIG, "larger than %d MiB", MAX_MEBIBYTES);
    else
        result = read_file(format, &input, offset, snapshot, error);
    close(input.fd);
    return result;
}
