/* Asks /proc who writes a file. To probe a JVM's lock instead could keep a starting JVM from it. */
#include "common/format/foreign/process.h"

#include "common/base/text.h"
#include "read/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROC_PATH_SIZE 32
#define LONGEST_COMM 15

/* The pid that text starts with, if end follows it; or 0. */
static pid_t pid_before(const char *text, char end)
{
    size_t digits = strspn(text, "0123456789");

    return digits < 10 && text[digits] == end && *text != '0' ? (pid_t)strtol(text, NULL, 10) : 0;
}

pid_t pid_after(const char *name, const char *prefix)
{
    return starts_with(name, prefix) ? pid_before(name + strlen(prefix), '\0') : 0;
}

/* The pid in a path that starts with /proc/PID/; or 0. */
static pid_t pid_of_proc_path(const char *path)
{
    return starts_with(path, "/proc/") ? pid_before(path + strlen("/proc/"), '/') : 0;
}

static char *proc_path(char path[PROC_PATH_SIZE], pid_t pid, const char *entry)
{
    snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", pid, entry);
    return path;
}

/* By name and inode: overlayfs and btrfs give stat() another device than they give /proc. */
static bool is_same_file(void *context, const struct ctr_mapping *mapping)
{
    const struct ctr_mapping *wanted = context;

    return mapping->inode == wanted->inode &&
           !strcmp(basename(mapping->path), basename(wanted->path));
}

int process_maps(pid_t pid, const char *path, ino_t inode)
{
    return ctr_walk_mappings(pid, is_same_file, &(struct ctr_mapping){path, inode});
}

static bool find_removed(void *context, const struct ctr_mapping *mapping)
{
    struct ctr_mapping *wanted = context;

    wanted->start = mapping->start;
    wanted->end = mapping->end;
    return mapping->removed && !strcmp(basename(mapping->path), basename(wanted->path));
}

int process_open_removed(struct input *input, off_t *offset, struct ctr_error *error)
{
    pid_t pid = pid_of_proc_path(input->path);
    struct ctr_mapping mapping = {input->path};
    char path[PROC_PATH_SIZE];

    if (!pid || ctr_walk_mappings(pid, find_removed, &mapping) <= 0)
        return ctr_fail_system(error, ENOENT);
    input->fd = open(proc_path(path, pid, "mem"), O_RDONLY | O_CLOEXEC);
    if (input->fd < 0) {
        int code = errno;

        return ctr_fail(error, code, "removed, and %s cannot be read: %s; try as root", path,
                        strerror(code));
    }
    input->in_process = true;
    input->size = mapping.end - mapping.start;
    *offset = (off_t)mapping.start;
    return 0;
}

/* A process whose mappings we may not see counts as the writer if its user owns the file. */
static bool writes(pid_t pid, const struct input *input)
{
    char path[PROC_PATH_SIZE];
    struct stat status, process;

    if (input->in_process)
        return true;
    if (!pid || fstat(input->fd, &status))
        return false;
    int found = process_maps(pid, input->path, status.st_ino);

    if (found == -EACCES)
        return !stat(proc_path(path, pid, ""), &process) && process.st_uid == status.st_uid;
    return found > 0;
}

/* A container's file, reached through /proc/PID/root, is named for a pid of another namespace. */
static pid_t pid_of_path(const char *path)
{
    const char *name = basename(path), *dash = strrchr(name, '-');
    pid_t pid = pid_of_proc_path(path);

    return pid ? pid : pid_before(dash ? dash + 1 : name, '\0');
}

struct ctr_origin process_origin(const struct input *input, const char *source)
{
    pid_t pid = pid_of_path(input->path);

    return (struct ctr_origin){
        .source = source,
        .pid = pid,
        .state = writes(pid, input) ? CTR_STATE_LIVE : CTR_STATE_DEAD,
    };
}

/* Reads the start of a file of /proc, up to its first NUL or newline. */
static void read_first_text(pid_t pid, const char *entry, char text[PATH_MAX])
{
    char path[PROC_PATH_SIZE];
    int fd = open(proc_path(path, pid, entry), O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PATH_MAX - 1);

    text[size > 0 ? size : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

/*
 * Only who may trace a process can follow the link to its executable, and countd's unit may not.
 * Anyone can read its name, which is cut to 15 bytes, and its first argument, which may have more.
 */
static void name_executable(pid_t pid, char executable[PATH_MAX])
{
    char path[PROC_PATH_SIZE], argument[PATH_MAX];

    if (readlink(proc_path(path, pid, "exe"), executable, PATH_MAX - 1) > 0)
        return;
    read_first_text(pid, "comm", executable);
    read_first_text(pid, "cmdline", argument);
    if (strlen(executable) == LONGEST_COMM &&
        !strncmp(basename(argument), executable, LONGEST_COMM))
        snprintf(executable, PATH_MAX, "%s", argument);
}

void process_name(struct ctr_origin *draft, char program[PROGRAM_SIZE])
{
    char executable[PATH_MAX] = "";

    draft->program = draft->source;
    if (draft->state == CTR_STATE_LIVE)
        name_executable((pid_t)draft->pid, executable);
    if (!*executable)
        return;
    snprintf(program, PROGRAM_SIZE, "%.*s", CTR_MAX_NAME, basename(executable));
    /* An upgrade replaces the executable of a process that runs on. */
    ctr_cut_removed(program);
    draft->program = program;
}
