/*
 * Counts from 4 processes of 4 threads, under signals and forced migration, and checks the totals.
 * A racy add gets the same treatment, and rounds go on until that has lost a count: otherwise the
 * test would prove nothing. It needs only libcounter and libc, so that it can be run anywhere.
 *
 * usage: exact [thread|rseq|atomic|any [ROUNDS]]   the best path that must be taken; at least so
 * many rounds
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <libcounter-reader.h>
#include <libcounter.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

enum { PROCESSES = 4, THREADS = 4, MIGRATIONS = 40, BATCH = 1000, MAX_ROUNDS = 200 };

enum operation { COUNTER, GAUGE, HISTOGRAM, TIMER, RACY, OPERATIONS };

CTR_DEFINE_COUNTER(counter, "Exact", "Counter", "Rises by 1");
CTR_DEFINE_GAUGE(gauge, "Exact", "Gauge", "Falls by 2");
CTR_DEFINE_HISTOGRAM(histogram, "Exact", "Histogram", "Observes 3");
CTR_DEFINE_TIMER(timer, "Exact", "Timer", "Times nothing");

static struct shared {
    _Alignas(128) uint64_t racy[CPU_SETSIZE][16];
    _Atomic int64_t turns[OPERATIONS], nanoseconds, signals, migrations, left_armed, had_own_cell;
} * shared;

static cpu_set_t allowed;
static enum operation operation;
static atomic_bool stopped;

/* The subtlest mistake: one instruction on this CPU's cell, but it may no longer be this CPU. */
static void add_racily(void)
{
    uint64_t *cell = shared->racy[(unsigned)sched_getcpu() % CPU_SETSIZE];

#ifdef __x86_64__
    __asm__ volatile("addq $1, %0" : "+m"(*cell));
#else
    ++*(volatile uint64_t *)cell;
#endif
}

/* Whether the kernel could still follow a pointer into our code, which dlclose() may unmap. */
static bool is_armed(void)
{
#if CTR_RSEQ_ && __has_include(<sys/rseq.h>)
    const char *area = (char *)__builtin_thread_pointer() + __rseq_offset;

    return __rseq_size && ((const volatile struct rseq *)area)->rseq_cs;
#else
    return false;
#endif
}

/* One operation at a time, so that every CPU is always writing the cell that a stray add hits. */
static void take_turns(int turns)
{
    int64_t nanoseconds = 0;

    for (int i = 0; i < turns; i++) {
        if (operation == COUNTER) {
            CTR_INC(counter);
        } else if (operation == GAUGE) {
            CTR_SUB(gauge, 2);
        } else if (operation == HISTOGRAM) {
            CTR_OBSERVE(histogram, 3);
        } else if (operation == TIMER) {
            struct ctr_span span = CTR_START(timer);

            nanoseconds += CTR_STOP(span);
        } else {
            add_racily();
        }
    }
    shared->left_armed += is_armed();
    shared->had_own_cell += CTR_HANDLE(counter)->handle.data != NULL;
    shared->nanoseconds += nanoseconds;
    shared->turns[operation] += turns;
}

static void on_signal(int number)
{
    (void)number;
    take_turns(1);
    shared->signals++;
}

static void *count(void *unused)
{
    do
        take_turns(BATCH);
    while (!stopped);
    return unused;
}

static void migrate(pthread_t thread, unsigned *seed)
{
    cpu_set_t one;
    int cpu = -1;

    for (int skip = rand_r(seed) % CPU_COUNT(&allowed); skip >= 0;
         skip -= !!CPU_ISSET(cpu, &allowed))
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    shared->migrations += !pthread_setaffinity_np(thread, sizeof one, &one);
}

static void run_process(unsigned seed)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, count, NULL))
            errx(2, "cannot start a thread");
    for (int i = 0; i < MIGRATIONS; i++) {
        migrate(threads[rand_r(&seed) % THREADS], &seed);
        pthread_kill(threads[rand_r(&seed) % THREADS], SIGUSR1);
        usleep(50);
    }
    stopped = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    exit(0);
}

static void run_processes(int round)
{
    int status;

    for (int i = 0; i < PROCESSES; i++) {
        pid_t child = fork();

        if (child < 0)
            err(2, "fork");
        if (child == 0)
            run_process(round * PROCESSES + i);
    }
    while (wait(&status) > 0)
        if (status)
            errx(1, "a process ended with status %#x", status);
}

static void run_round(int round)
{
    for (operation = 0; operation < OPERATIONS; operation++)
        run_processes(round);
}

static int64_t lost_racily(void)
{
    int64_t lost = shared->turns[RACY];

    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        lost -= shared->racy[cpu][0];
    return lost;
}

/* With rseq, the cells of the handle's stripes are written by nothing else. */
static const char *path_taken(void)
{
    const struct ctr_handle *handle = &CTR_HANDLE(counter)->handle;

    if (shared->had_own_cell)
        return "thread";
    for (uintptr_t cpu = 0; handle->rseq_offset != CTR_NO_RSEQ_ && cpu < handle->stripes; cpu++)
        if (*(uint64_t *)(handle->cell + (cpu << CTR_STRIPE_BITS_)))
            return "rseq";
    return "atomic";
}

static bool is_exact(const char *name, int64_t actual, int64_t expected)
{
    printf("%s: %lld, lost %lld\n", name, (long long)actual, (long long)(expected - actual));
    return actual == expected;
}

/* An observation and a span are several adds, and any one of those may be aborted. */
static bool are_other_adds_exact(void)
{
    struct ctr_reader *reader;
    int64_t observed, timed, open;

    if (ctr_reader_open_pid(getpid(), &reader) < 0 ||
        ctr_reader_get(reader, "exact.histogram:sum", &observed) < 0 ||
        ctr_reader_get(reader, "exact.timer:sum", &timed) < 0 ||
        ctr_reader_get(reader, "exact.timer:open", &open) < 0)
        errx(2, "cannot read the arena");
    ctr_reader_close(reader);

    bool exact = is_exact("histogram's sum", observed, 3 * shared->turns[HISTOGRAM]);

    exact &= is_exact("timer's sum", timed, shared->nanoseconds);
    exact &= is_exact("open spans", open, 0);
    return exact;
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "any";
    int rounds = argc > 2 ? atoi(argv[2]) : 1;

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        err(2, "cannot start");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);

    bool can_race = CPU_COUNT(&allowed) > 1;

    for (int round = 0; round < rounds || (can_race && !lost_racily() && round < MAX_ROUNDS);
         round++)
        run_round(round);

    bool exact = is_exact("counter", ctr_counter_get(CTR_HANDLE(counter)), shared->turns[COUNTER]);

    exact &= is_exact("gauge", ctr_gauge_get(CTR_HANDLE(gauge)), -2 * shared->turns[GAUGE]);
    exact &=
        is_exact("histogram", ctr_histogram_get(CTR_HANDLE(histogram)), shared->turns[HISTOGRAM]);
    exact &= is_exact("timer", ctr_timer_get(CTR_HANDLE(timer)), shared->turns[TIMER]);
    exact &= are_other_adds_exact();
    exact &= is_exact("sequences left armed", shared->left_armed, 0);
    printf("path: %s\nsignals: %lld\nmigrations: %lld\n", path_taken(), (long long)shared->signals,
           (long long)shared->migrations);
    printf("racy control: %s\n", lost_racily() ? "caught" : can_race ? "missed" : "needs two CPUs");
    if (strcmp(path, "any") != 0 && strcmp(path, path_taken()) != 0)
        errx(1, "the path was not %s", path);
    return !exact || (can_race && !lost_racily());
}
