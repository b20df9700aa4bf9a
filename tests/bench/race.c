/*
 * Times whole commands in turn, so that a slow moment of the machine falls on all of them alike.
 * Prints a line for each: median wall and CPU milliseconds, and peak resident KiB.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct command {
    char **words;
    char **environment;
    char *path;
    double *wall;
    double *cpu;
    long memory;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        err(2, "calloc");
    return memory;
}

/* Searching PATH here keeps failed execs out of the timings. */
static char *locate(char *name)
{
    char *path;

    if (strchr(name, '/'))
        return name;
    for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
        int length = strcspn(folder, ":");

        if (asprintf(&path, "%.*s/%s", length, folder, name) < 0)
            err(2, "asprintf");
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length;
    }
    errx(2, "%s: not found", name);
}

/* The command's own NAME=VALUE words come first, where getenv finds them before ours. */
static struct command parse(char **words, int rounds)
{
    size_t own = 0, inherited = 0;

    while (words[own] && strchr(words[own], '='))
        own++;
    if (!words[own])
        errx(2, "a command is empty");
    while (environ[inherited])
        inherited++;

    char **environment = allocate(own + inherited + 1, sizeof(char *));

    memcpy(mempcpy(environment, words, own * sizeof(char *)), environ, inherited * sizeof(char *));
    return (struct command){words + own, environment, locate(words[own]),
                            allocate(rounds, sizeof(double)), allocate(rounds, sizeof(double))};
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void run(struct command *command, int round)
{
    struct rusage usage;
    int status;
    pid_t pid;
    double start = now();

    errno = posix_spawn(&pid, command->path, NULL, NULL, command->words, command->environment);
    if (errno || wait4(pid, &status, 0, &usage) < 0)
        err(2, "%s", command->path);
    command->wall[round] = now() - start;
    if (status != 0)
        errx(2, "%s failed", command->path);
    command->cpu[round] = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
                          (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
    if (usage.ru_maxrss > command->memory)
        command->memory = usage.ru_maxrss;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, count, sizeof(*values), compare);
    return values[count / 2];
}

int main(int argc, char **argv)
{
    int rounds = argc > 2 ? atoi(argv[1]) : 0, count = 0;
    int results = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    static struct command commands[32];

    if (rounds < 1)
        errx(2, "usage: race ROUNDS [NAME=VALUE...] COMMAND... [::: COMMAND...]...");
    for (int first = 2, i = 2; i <= argc; i++) {
        if (argv[i] && strcmp(argv[i], ":::") != 0)
            continue;
        if (count == sizeof(commands) / sizeof(*commands))
            errx(2, "too many commands");
        argv[i] = NULL;
        commands[count++] = parse(argv + first, rounds);
        first = i + 1;
    }
    if (!freopen("/dev/null", "w", stdout))
        err(2, "/dev/null");

    /* The first pass warms the caches. Each round starts elsewhere, so that none always leads. */
    for (int i = 0; i < count; i++)
        run(&commands[i], 0);
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            run(&commands[(round + i) % count], round);
    for (int i = 0; i < count; i++)
        dprintf(results, "%.4f %.4f %ld\n", median(commands[i].wall, rounds),
                median(commands[i].cpu, rounds), commands[i].memory);
    return 0;
}
