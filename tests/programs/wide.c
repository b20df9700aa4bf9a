/*
 * A process with many series, which then sleeps for some seconds, or none.
 * usage: wide timers COUNT SPANS SECONDS      wide.time{n}, each with widely spread spans
 *        wide growing COUNT SPANS SECONDS     the same, once it has had one each and been stopped
 *        wide counters COUNT VERSION SECONDS  wide.work{n,version}, each at 1
 */
#include <libcounter.h>

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void count_work(long count, const char *version)
{
    for (long i = 0; i < count; i++) {
        char number[24];
        const char *labels[] = {"n", number, "version", version, NULL};

        snprintf(number, sizeof(number), "%ld", i);
        ctr_counter_add(ctr_counter_define("wide", "work", "Work done", labels), 1);
    }
}

static void observe_spans(long count, long spans)
{
    for (long i = 0; i < count; i++) {
        char number[24];
        const char *labels[] = {"n", number, NULL};

        snprintf(number, sizeof(number), "%ld", i);
        struct ctr_timer *timer = ctr_timer_define("wide", "time", "Time taken", labels);

        for (long span = 0; span < spans; span++)
            ctr_timer_observe(timer, random() >> random() % 24);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: wide timers|growing|counters COUNT SPANS|VERSION SECONDS");
    long count = strtol(argv[2], NULL, 10);

    if (strcmp(argv[1], "growing") == 0) {
        observe_spans(count, 1);
        raise(SIGSTOP);
    }
    if (strcmp(argv[1], "counters") == 0)
        count_work(count, argv[3]);
    else
        observe_spans(count, strtol(argv[3], NULL, 10));
    sleep(strtol(argv[4], NULL, 10));
    return 0;
}
