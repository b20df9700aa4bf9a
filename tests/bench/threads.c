/*
 * Defines counters, has some threads count on them while all are alive, and then prints the bytes
 * that the arena's file takes, and the microseconds of the fastest of many readings.
 *
 * usage: threads THREADS COUNTERS HOT      each thread is busy with the first HOT counters
 */
#include <err.h>
#include <glob.h>
#include <libcounter-reader.h>
#include <libcounter.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 1000, MOST_COUNTERS = 10000, TURNS = 4000, READINGS = 50 };

static struct ctr_counter *counters[MOST_COUNTERS];
static pthread_barrier_t barrier;
static int hot;

static void *count(void *unused)
{
    for (int i = 0; i < hot; i++)
        for (int turn = 0; turn < TURNS; turn++)
            ctr_counter_add(counters[i], 1);
    pthread_barrier_wait(&barrier);
    return unused;
}

static double microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static double time_reading(const char *path)
{
    struct ctr_reader *reader;
    double fastest = 1e9;

    if (ctr_reader_open(path, &reader))
        errx(2, "cannot read %s", path);
    for (int i = 0; i < READINGS; i++) {
        double start = microseconds();

        ctr_reader_refresh(reader);

        double time = microseconds() - start;

        if (time < fastest)
            fastest = time;
    }
    ctr_reader_close(reader);
    return fastest;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    char text[4096];
    struct stat status;
    glob_t own;

    if (argc != 4)
        errx(2, "usage: threads THREADS COUNTERS HOT");
    int thread_count = atoi(argv[1]);

    hot = atoi(argv[3]);
    for (int i = 0; i < atoi(argv[2]); i++) {
        snprintf(text, sizeof text, "Counter %d", i);
        counters[i] = ctr_counter_define("Bench", text, "One of many", NULL);
    }
    pthread_barrier_init(&barrier, NULL, thread_count);
    for (int i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, count, NULL))
            errx(2, "cannot start a thread");
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    snprintf(text, sizeof text, "%s/ctr.*.%d.*", getenv("CTR_DIR"), getpid());
    if (glob(text, 0, NULL, &own) || stat(own.gl_pathv[0], &status))
        errx(2, "cannot find the arena");
    printf("%lld %.1f\n", status.st_blocks * 512LL, time_reading(own.gl_pathv[0]));
    return 0;
}
