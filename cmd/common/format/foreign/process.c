/* Asks /proc who writes a file. To probe a JVM's lock instead could keep a starting JVM from it. */
#include "common/format/foreign/process.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROC_PATH_SIZE 32

/* The pid that text starts with, if end follows it; or 0. */
static pid_t pid_before(const char *text, char end)
{
    size_t digits = strspn(text, "0123456789");

    return digits < 10 && text[digits] == end && *text != '0' ? (pid_t)strtol(text, NULL, 10) : 0;
}

pid_t pid_after(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(name, prefix, length) ? 0 : pid_before(name + length, '\0');
}

static char *proc_path(char path[PROC_PATH_SIZE], pid_t pid, const char *entry)
{
    snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", pid, entry);
    return path;
}

/* A line is: addresses, permissions, offset, device, inode, path. */
static bool visit_line(char *line, mapping_visitor *visit, void *context)
{
    char *fields[5];

    for (size_t i = 0; i < 5; i++)
        fields[i] = strsep(&line, " ");
    if (!line || !strchr(fields[1], 's'))
        return false;
    line[strcspn(line, "\n")] = '\0';
    return visit(context, line + strspn(line, " "), strtoull(fields[4], NULL, 10));
}

int process_mappings(pid_t pid, mapping_visitor *visit, void *context)
{
    char path[PROC_PATH_SIZE], *line = NULL;
    FILE *maps = fopen(proc_path(path, pid, "maps"), "re");
    size_t size = 0;
    bool ended = false;

    if (!maps)
        return -errno;
    while (!ended && getline(&line, &size, maps) > 0)
        ended = visit_line(line, visit, context);
    free(line);
    fclose(maps);
    return ended;
}

struct mapped_file {
    const char *name;
    ino_t inode;
};

/* By name and inode: overlayfs and btrfs give stat() another device than they give /proc. */
static bool is_file(void *context, const char *path, ino_t inode)
{
    const struct mapped_file *file = context;

    return inode == file->inode && !strcmp(basename(path), file->name);
}

int process_maps(pid_t pid, const char *path, ino_t inode)
{
    return process_mappings(pid, is_file, &(struct mapped_file){basename(path), inode});
}

/* A process whose mappings we may not see counts as the writer if its user owns the file. */
static bool writes(pid_t pid, const struct input *input)
{
    char path[PROC_PATH_SIZE];
    struct stat status, process;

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
    pid_t pid = strncmp(path, "/proc/", 6) ? 0 : pid_before(path + 6, '/');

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

void process_name(struct ctr_origin *draft, char program[PROGRAM_SIZE])
{
    char path[PROC_PATH_SIZE], executable[PATH_MAX] = "";

    draft->program = draft->source;
    if (draft->state != CTR_STATE_LIVE ||
        readlink(proc_path(path, (pid_t)draft->pid, "exe"), executable, PATH_MAX - 1) <= 0)
        return;
    snprintf(program, PROGRAM_SIZE, "%.*s", CTR_MAX_NAME, basename(executable));
    /* An upgrade replaces the executable of a process that runs on. */
    char *mark = strstr(program, " (deleted)");

    if (mark)
        *mark = '\0';
    draft->program = program;
}
