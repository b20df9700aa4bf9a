/*
 * The functions that run another program. Each has that program looked at first, since one that
 * will not load this library cannot say so itself. Inside libc they call each other directly, so
 * all of them have to be here.
 */
#include "heap/next.h"
#include "heap/uncounted.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Only newer versions of glibc declare these. */
CTR_INTERPOSED int execveat(int, const char *, char *const[], char *const[], int);
CTR_INTERPOSED ctr_spawn_function pidfd_spawn, pidfd_spawnp;

enum listed_call { EXECL, EXECLE, EXECLP };

static void prepare(const char *file, bool searches_path, char *const environment[])
{
    ctr_next_is_ready();
    ctr_heap_check_launch((struct ctr_launch){file, searches_path, environment});
}

static int run_path(const char *path, char *const arguments[], char *const environment[])
{
    prepare(path, false, environment);
    return ctr_next.execve(path, arguments, environment);
}

static int run_searching(const char *file, char *const arguments[], char *const environment[])
{
    prepare(file, true, environment);
    return ctr_next.execvpe(file, arguments, environment);
}

/* Gathers arguments that were listed one by one into an array. */
static int run_listed(enum listed_call call, const char *file, const char *first, va_list rest)
{
    size_t count = 1; /* with the NULL that ends them */
    va_list counting;

    va_copy(counting, rest);
    for (const char *each = first; each; each = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca(count * sizeof(*arguments));

    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    if (call == EXECLP)
        return run_searching(file, arguments, environ);
    if (call == EXECLE)
        return run_path(file, arguments, va_arg(rest, char *const *));
    return run_path(file, arguments, environ);
}

CTR_INTERPOSED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return run_path(path, arguments, environment);
}

CTR_INTERPOSED int execv(const char *path, char *const arguments[])
{
    return run_path(path, arguments, environ);
}

CTR_INTERPOSED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return run_searching(file, arguments, environment);
}

CTR_INTERPOSED int execvp(const char *file, char *const arguments[])
{
    return run_searching(file, arguments, environ);
}

CTR_INTERPOSED int execl(const char *path, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    int result = run_listed(EXECL, path, first, rest);

    va_end(rest);
    return result;
}

CTR_INTERPOSED int execle(const char *path, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    int result = run_listed(EXECLE, path, first, rest);

    va_end(rest);
    return result;
}

CTR_INTERPOSED int execlp(const char *file, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    int result = run_listed(EXECLP, file, first, rest);

    va_end(rest);
    return result;
}

/* The program is a path from the directory fd; or with the path "", the file fd itself. */
static void prepare_at(int fd, const char *relative, char *const environment[])
{
    char link[PATH_MAX], path[PATH_MAX] = "";

    /* To print a number takes no lock and no memory, so it is safe after fork. */
    snprintf(link, sizeof(link), "/proc/self/fd/%d%s%s", fd, *relative ? "/" : "", relative);
    /* The link's target gives a warning a name to use, but a memfd has none. */
    bool has_name =
        !*relative && readlink(link, path, sizeof(path) - 1) > 0 && access(path, F_OK) == 0;

    prepare(has_name ? path : link, false, environment);
}

CTR_INTERPOSED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    prepare_at(fd, "", environment);
    return ctr_next.fexecve(fd, arguments, environment);
}

CTR_INTERPOSED int execveat(int fd, const char *path, char *const arguments[],
                            char *const environment[], int flags)
{
    if (fd == AT_FDCWD || *path == '/')
        prepare(path, false, environment);
    else
        prepare_at(fd, path, environment);
    /* libc's, where it has one, does no more than this. */
    return (int)syscall(SYS_execveat, fd, path, arguments, environment, flags);
}

CTR_INTERPOSED int posix_spawn(pid_t *pid, const char *path,
                               const posix_spawn_file_actions_t *actions,
                               const posix_spawnattr_t *attributes, char *const arguments[],
                               char *const environment[])
{
    prepare(path, false, environment);
    return ctr_next.posix_spawn(pid, path, actions, attributes, arguments, environment);
}

CTR_INTERPOSED int posix_spawnp(pid_t *pid, const char *file,
                                const posix_spawn_file_actions_t *actions,
                                const posix_spawnattr_t *attributes, char *const arguments[],
                                char *const environment[])
{
    prepare(file, true, environment);
    return ctr_next.posix_spawnp(pid, file, actions, attributes, arguments, environment);
}

/* A program that looks for these two, to see whether libc has them, finds ours in any case. */
CTR_INTERPOSED int pidfd_spawn(int *fd, const char *path, const posix_spawn_file_actions_t *actions,
                               const posix_spawnattr_t *attributes, char *const arguments[],
                               char *const environment[])
{
    prepare(path, false, environment);
    if (!ctr_next.pidfd_spawn)
        return ENOSYS;
    return ctr_next.pidfd_spawn(fd, path, actions, attributes, arguments, environment);
}

CTR_INTERPOSED int pidfd_spawnp(int *fd, const char *file,
                                const posix_spawn_file_actions_t *actions,
                                const posix_spawnattr_t *attributes, char *const arguments[],
                                char *const environment[])
{
    prepare(file, true, environment);
    if (!ctr_next.pidfd_spawnp)
        return ENOSYS;
    return ctr_next.pidfd_spawnp(fd, file, actions, attributes, arguments, environment);
}
