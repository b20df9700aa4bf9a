/* Finds the arenas in a directory. */
#include "read/find.h"
#include "format/lifetime.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *ctr_directory(void)
{
    const char *directory = secure_getenv("CTR_DIR");

    return directory ? directory : CTR_DEFAULT_DIR;
}

/* The PID in ctr.PROGRAM.PID.RANDOM, or -1. PROGRAM may have dots of its own. */
static long long pid_in_name(const char *name)
{
    if (strncmp(name, CTR_FILE_PREFIX, strlen(CTR_FILE_PREFIX)) != 0)
        return -1;
    const char *program = name + strlen(CTR_FILE_PREFIX), *end = strrchr(program, '.');
    const char *dot = end ? memrchr(program, '.', end - program) : NULL;
    long long pid = 0;

    if (!dot || dot + 1 == end || !end[1])
        return -1;
    for (const char *digit = dot + 1; digit < end; digit++) {
        if (*digit < '0' || *digit > '9' || pid > INT_MAX)
            return -1;
        pid = pid * 10 + (*digit - '0');
    }
    return pid;
}

bool ctr_is_arena_name(const char *name)
{
    return pid_in_name(name) >= 0;
}

static bool is_wanted(const struct dirent *entry, const struct ctr_search *search)
{
    long long pid = pid_in_name(entry->d_name);

    return pid >= 0 && (!search->pid || pid == search->pid) &&
           (!search->inode || entry->d_ino == search->inode);
}

static void offer(const char *path, const struct ctr_search *search)
{
    struct ctr_arena *arena;
    struct ctr_error error;
    int result = ctr_arena_open(path, &arena, &error);

    /* One that has gone since it was listed belonged to a program that has just exited. */
    if (result == -ENOENT)
        return;
    errno = -result;
    search->found(search->context, path, arena, arena ? NULL : &error);
}

static int offer_each(DIR *stream, const char *directory, const struct ctr_search *search)
{
    size_t length = strlen(directory);
    char *path = malloc(length + NAME_MAX + 2);

    if (!path)
        return ENOMEM;
    char *name = stpcpy(path, directory);

    if (name[-1] != '/')
        *name++ = '/';
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);

        if (!entry)
            break;
        if (is_wanted(entry, search) && memccpy(name, entry->d_name, '\0', NAME_MAX + 1))
            offer(path, search);
    }
    int code = errno;

    free(path);
    return code;
}

int ctr_search_directory(const char *directory, const struct ctr_search *search,
                         struct ctr_error *error)
{
    if (!*directory)
        return 0;
    DIR *stream = opendir(directory);

    if (!stream)
        return ctr_fail_system(error, errno);
    int code = offer_each(stream, directory, search);

    closedir(stream);
    return code ? ctr_fail_system(error, code) : 0;
}

int ctr_find_in_directory(const char *directory, ctr_found *found, void *context,
                          struct ctr_error *error)
{
    return ctr_search_directory(directory, &(struct ctr_search){found, context}, error);
}
