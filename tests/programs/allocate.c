/*
 * Allocates in every way that libc has, each from a function of its own, for the tests of
 * ctr-run --allocations. Build it with -O0, so that the compiler removes none.
 *
 *     allocate                 each way once, and then many times over in threads and a child
 *     allocate WAY PROGRAM     runs the program by that function of the exec or spawn family
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <regex.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 20
#define ROUNDS 500

static void by_malloc(void)
{
    errno = EDOM;
    free(malloc(10));
    if (errno != EDOM)
        abort();
}

static void by_calloc(void)
{
    free(calloc(3, 7));
}

static void by_realloc(void)
{
    void *block = realloc(NULL, 100);
    void *larger = realloc(block, 300);

    free(reallocarray(larger, 2, 10));
}

static void by_alignment(void)
{
    void *block = NULL;

    if (posix_memalign(&block, 64, 1) != 0)
        abort();
    free(block);
    free(aligned_alloc(64, 128));
    free(memalign(64, 20));
    free(valloc(4000));
}

static void by_failing(void)
{
    volatile size_t too_much = PTRDIFF_MAX;
    void *block = NULL;

    if (malloc(too_much) || posix_memalign(&block, 3, 8) == 0)
        abort();
}

static void by_strdup(void)
{
    free(strdup("four"));
}

/* It shares libc's frames with by_strdup(), and must be told from it all the same. */
static void by_strdup_too(void)
{
    free(strdup("sixsix"));
}

/* Deep in libc, and through frames of every shape. */
static void by_regex(void)
{
    regex_t expression;

    if (regcomp(&expression, "(a|b)*c", REG_EXTENDED) != 0)
        abort();
    if (regexec(&expression, "ababc", 0, NULL, 0) != 0)
        abort();
    regfree(&expression);
}

static void *in_thread(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        free(malloc(8));
        by_strdup();
        by_strdup_too();
    }
    return unused;
}

static void in_child(void)
{
    free(malloc(1000));
}

static int allocate(void)
{
    pthread_t threads[THREADS];
    int status = 0;

    by_malloc();
    by_calloc();
    by_realloc();
    by_alignment();
    by_failing();
    by_regex();
    by_regex();
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, in_thread, NULL) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (getenv("NO_CHILD"))
        return 0;
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    return wait(&status) < 0 || status != 0;
}

/* For the functions that only a newer libc has. */
static void run_by_name(const char *way, char *program, char **arguments)
{
    int (*exec_at)(int, const char *, char **, char **, int) = dlsym(RTLD_DEFAULT, way);
    int (*spawn)(int *, const char *, void *, void *, char **, char **) = dlsym(RTLD_DEFAULT, way);

    if (strcmp(way, "execveat") == 0)
        exec_at(open(".", O_RDONLY), program, arguments, environ, 0);
    else
        spawn(&(int){0}, program, NULL, NULL, arguments, environ);
}

static int run(const char *way, char *program)
{
    char *arguments[] = {program, (char *)"one", (char *)"two", NULL};
    int status = 1;

    if (strcmp(way, "execl") == 0)
        execl(program, program, "one", "two", NULL);
    else if (strcmp(way, "execle") == 0)
        execle(program, program, "one", "two", NULL, environ);
    else if (strcmp(way, "execlp") == 0)
        execlp(program, program, "one", "two", NULL);
    else if (strcmp(way, "execv") == 0)
        execv(program, arguments);
    else if (strcmp(way, "execve") == 0)
        execve(program, arguments, environ);
    else if (strcmp(way, "execvp") == 0)
        execvp(program, arguments);
    else if (strcmp(way, "execvpe") == 0)
        execvpe(program, arguments, environ);
    else if (strcmp(way, "fexecve") == 0)
        fexecve(open(program, O_RDONLY), arguments, environ);
    else if (strcmp(way, "posix_spawn") == 0)
        posix_spawn(NULL, program, NULL, NULL, arguments, environ);
    else if (strcmp(way, "posix_spawnp") == 0)
        posix_spawnp(NULL, program, NULL, NULL, arguments, environ);
    else
        run_by_name(way, program, arguments);
    wait(&status);
    return status != 0;
}

int main(int argc, char **argv)
{
    return argc == 3 ? run(argv[1], argv[2]) : allocate();
}
