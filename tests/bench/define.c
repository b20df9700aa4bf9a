/* Defines series, then exits or stays for readers to measure.
 * usage: define COUNTERS HISTOGRAMS exit|time|stay
 * With `time` it prints the CPU milliseconds that the counters took to define. */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <libcounter.h>

static double cpu_milliseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

/* Scrambled, so that a reader does not meet the names already in order. */
static const char *title_of(int number)
{
    static char title[32];

    snprintf(title, sizeof(title), "Series %u", number * 2654435761U);
    return title;
}

static void observe(int histograms)
{
    for (int i = 0; i < histograms; i++) {
        struct ctr_histogram *histogram =
            ctr_histogram_define("Sizes", title_of(i), "Sizes that the benchmark made up", NULL);

        for (int bit = 0; bit < 63; bit++)
            ctr_histogram_observe(histogram, INT64_C(1) << bit);
    }
}

static void observe_on_two_cpus(int histograms)
{
    cpu_set_t one;

    for (int cpu = 0, used = 0; cpu < CPU_SETSIZE && used < 2; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (sched_setaffinity(0, sizeof(one), &one) == 0) {
            observe(histograms);
            used++;
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: define COUNTERS HISTOGRAMS exit|time|stay");

    int counters = atoi(argv[1]), histograms = atoi(argv[2]);
    double start = cpu_milliseconds();

    for (int i = 0; i < counters; i++)
        ctr_counter_add(
            ctr_counter_define("Bench", title_of(i), "Events that the benchmark made up", NULL),
            i + 1);
    if (strcmp(argv[3], "time") == 0)
        printf("%.4f\n", cpu_milliseconds() - start);
    if (histograms)
        observe_on_two_cpus(histograms);
    if (strcmp(argv[3], "stay") == 0) {
        puts("ready");
        fflush(stdout);
        pause();
    }
    return 0;
}
