/* Does work of known kinds and amounts, for the tests of ctr-run --instructions. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 100000
#endif

#define APART __attribute__((noinline))

static volatile size_t sink;

static APART void *spin(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        sink++;
    return unused;
}

static APART void scan(void)
{
    static char text[20000];

    memset(text, 'x', sizeof(text) - 1);
    for (int i = 0; i < 2000; i++)
        sink += strlen(text); /* the busiest line */
}

static APART void flush(void)
{
    for (int i = 0; i < 1000; i++)
        fputc('.', stderr);
}

static APART int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static APART void sort(void)
{
    int numbers[2000];

    for (int i = 0; i < 2000; i++)
        numbers[i] = i * 7919 % 2003;
    qsort(numbers, 2000, sizeof(*numbers), compare);
}

static APART void read_clock(void)
{
    struct timespec now;

    for (int i = 0; i < 100; i++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        sink += (size_t)time(NULL);
    }
}

static void spin_in_child(void)
{
    if (fork() == 0) {
        spin(NULL);
        _exit(0);
    }
    wait(NULL);
}

/* Spins 8 times in all. The program that it becomes forks too, and so writes a part of its own. */
static int spin_as_family(char *self)
{
    pthread_t threads[2];

    spin(NULL);
    spin_in_child();
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, spin, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    /* NOLINTNEXTLINE(cert-env33-c): system() is what is tested */
    if (system("./work spin") != 0)
        return 1;
    spin(NULL);
    return execl(self, self, "fork", NULL);
}

static void kill_child(void)
{
    int ready[2];

    if (pipe(ready) < 0)
        abort();
    pid_t child = fork();

    if (child == 0 && write(ready[1], "", 1) == 1)
        pause();
    if (read(ready[0], &(char){0}, 1) == 1)
        kill(child, SIGKILL);
    wait(NULL);
}

int main(int argc, char **argv)
{
    const char *job = argc == 2 ? argv[1] : "";

    if (strcmp(job, "spin") == 0) {
        spin(NULL);
    } else if (strcmp(job, "fork") == 0) {
        spin(NULL);
        spin_in_child();
    } else if (strcmp(job, "family") == 0) {
        return spin_as_family(argv[0]);
    } else if (strcmp(job, "libc") == 0) {
        scan();
        flush();
        sort();
        read_clock();
    } else if (strcmp(job, "kill") == 0) {
        kill_child();
    } else if (strcmp(job, "addresses") == 0) {
        printf("%p %p\n", (void *)&job, sbrk(0));
    } else {
        return 2;
    }
    return 0;
}
