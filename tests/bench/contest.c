/* Times the contestants named, in turn, over many short rounds. Prints a line for each: its name,
 * nanoseconds a turn in a tight loop and behind a call, and the percentage of counts lost.
 * The median round counts; or the fastest if $FASTEST is set, which suits a busy machine. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "contest.h"

enum { MOST_ENTRIES = 24, ROUNDS = 61 };

/* In each lap. A contest with slow entries asks for fewer. */
#ifndef TURNS
#define TURNS 30000
#endif

static struct entry {
    const struct contestant *contestant;
    double costs[PLACES][SHAPES][ROUNDS];
} entries[MOST_ENTRIES], *chosen[MOST_ENTRIES];
static int entry_count, chosen_count, thread_count;
static cpu_set_t allowed;

void contest_enter(const struct contestant *contestant)
{
    entries[entry_count++].contestant = contestant;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Spins, because a thread woken from sleep would start after the others had finished. */
static void meet(void)
{
    static atomic_long arrivals;
    long everyone = (atomic_fetch_add(&arrivals, 1) / thread_count + 1) * thread_count;

    while (atomic_load(&arrivals) < everyone)
        continue;
}

static void pin(long thread)
{
    cpu_set_t own;
    int cpu = -1;

    while (thread >= 0)
        thread -= CPU_ISSET(++cpu, &allowed) != 0;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof(own), &own);
}

static double lap(void (*loop)(int64_t))
{
    meet();

    double start = now();

    loop(TURNS);
    meet();
    return (now() - start) / TURNS;
}

static void *compete(void *thread)
{
    if (thread_count > 1)
        pin((long)thread);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < chosen_count * PLACES * SHAPES; i++) {
            struct entry *entry = chosen[i % chosen_count];
            int place = i / chosen_count % PLACES, shape = i / chosen_count / PLACES;
            double cost = lap(entry->contestant->loops[place][shape]);

            if (!thread)
                entry->costs[place][shape][round] = cost;
        }
    }
    return NULL;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean over places of the round that counts. */
static double cost_of(struct entry *entry, enum shape shape)
{
    int rank = getenv("FASTEST") ? 0 : ROUNDS / 2;
    double sum = 0;

    for (int place = 0; place < PLACES; place++) {
        double *costs = entry->costs[place][shape];

        qsort(costs, ROUNDS, sizeof(*costs), compare);
        sum += costs[rank];
    }
    return sum / PLACES;
}

static void report(struct entry *entry)
{
    double made = (double)ROUNDS * PLACES * SHAPES * TURNS * thread_count;
    int64_t total = entry->contestant->total();

    printf("%s %.4f %.4f %.3g\n", entry->contestant->name, cost_of(entry, TIGHT),
           cost_of(entry, CALLED), total < 0 ? 0 : 100 * (made - total) / made);
}

int main(int argc, char **argv)
{
    static pthread_t threads[CPU_SETSIZE];

    sched_getaffinity(0, sizeof(allowed), &allowed);
    thread_count = argc > 2 ? atoi(argv[1]) : 0;
    if (thread_count < 1 || thread_count > CPU_COUNT(&allowed) || argc - 2 > MOST_ENTRIES)
        errx(2, "usage: contest THREADS NAME...");
    for (int word = 2; word < argc; word++)
        for (int i = 0; i < entry_count; i++)
            if (strcmp(argv[word], entries[i].contestant->name) == 0)
                chosen[chosen_count++] = &entries[i];

    for (long i = 1; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, compete, (void *)i))
            errx(2, "cannot start a thread");
    compete(NULL);
    for (int i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < chosen_count; i++)
        report(chosen[i]);
    return 0;
}
