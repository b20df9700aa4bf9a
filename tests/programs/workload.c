/*
 * Work of a known size, for ctr-run.
 *   workload faults PAGES          touches that many new pages
 *   workload tree CHILDREN PAGES   so does each of its grandchildren, which print their pids, and
 *                                  then all wait for ever
 *   workload arenas COUNT          starts that many processes, each with an arena
 */
#include <libcounter.h>

#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void fault(long pages)
{
    size_t size = sysconf(_SC_PAGESIZE);
    volatile char *bytes =
        mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (bytes == MAP_FAILED)
        err(2, "mmap");
    madvise((void *)bytes, pages * size, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        bytes[i * size] = 1;
}

static bool in_new_child(void)
{
    pid_t pid = fork();

    if (pid < 0)
        err(2, "fork");
    return pid == 0;
}

/* Each grandchild leaves the session, as a daemon does. */
static void grow_tree(long children, long pages)
{
    for (long i = 0; i < children; i++) {
        if (!in_new_child())
            continue;
        if (in_new_child()) {
            setsid();
            dprintf(STDOUT_FILENO, "%d\n", getpid());
            fault(pages);
        }
        break;
    }
    for (;;)
        pause();
}

/* One in ten crashes. */
static void count_and_end(long index)
{
    char shard[] = {(char)('0' + index % 7), '\0'};

    ctr_counter_add(ctr_counter_define("Jobs", "Done", NULL, NULL), 1);
    ctr_counter_add(
        ctr_counter_define("Jobs", "Sum", NULL, (const char *const[]){"shard", shard, NULL}),
        index);
    ctr_histogram_observe(ctr_histogram_define("Jobs", "Index", NULL, NULL), index);
    ctr_gauge_add(ctr_gauge_define("Jobs", "Open", NULL, NULL), 1);
    if (index % 10 == 0)
        raise(SIGKILL);
    _exit(0);
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

    if (argc == 3 && !strcmp(argv[1], "faults"))
        fault(count);
    else if (argc == 4 && !strcmp(argv[1], "tree"))
        grow_tree(count, strtol(argv[3], NULL, 10));
    else if (argc == 3 && !strcmp(argv[1], "arenas"))
        for (long i = 1; i <= count; i++, wait(NULL)) {
            if (in_new_child())
                count_and_end(i);
        }
    else
        errx(2, "bad arguments");
    return 0;
}
