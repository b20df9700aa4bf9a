/*
 * A process with many series, which then sleeps for some seconds, or none.
 * usage: wide timers COUNT SPANS SECONDS      wide.time{n}, each with widely spread spans
 *        wide counters COUNT VERSION SECONDS  wide.work{n,version}, each at 1
 */
#include <libcounter.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: wide timers|counters COUNT SPANS|VERSION SECONDS");
    for (long i = 0, count = strtol(argv[2], NULL, 10); i < count; i++) {
        char number[24];
        const char *labels[] = {"n", number, "version", argv[3], NULL};

        snprintf(number, sizeof(number), "%ld", i);
        if (strcmp(argv[1], "counters") == 0) {
            ctr_counter_add(ctr_counter_define("wide", "work", "Work done", labels), 1);
            continue;
        }
        labels[2] = NULL;
        struct ctr_timer *timer = ctr_timer_define("wide", "time", "Time taken", labels);

        for (long spans = strtol(argv[3], NULL, 10); spans; spans--)
            ctr_timer_observe(timer, random() >> random() % 24);
    }
    sleep(strtol(argv[4], NULL, 10));
    return 0;
}
