/*
 * Counters that rise by a random amount under 100 once for each sample that a countd takes.
 * usage: rising SERIES ONE-IN COUNTD-PID POLL-MICROSECONDS
 * In each round, each series rises with a chance of one in ONE-IN. rising.rounds counts the rounds.
 */
#include <libcounter-reader.h>
#include <libcounter.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct ctr_counter **define(long count)
{
    struct ctr_counter **counters = calloc(count, sizeof(*counters));
    char title[32];

    if (!counters)
        err(2, "calloc");
    for (long i = 0; i < count; i++) {
        snprintf(title, sizeof(title), "c%ld", i);
        counters[i] = ctr_counter_define("rising", title, "A counter that rises", NULL);
    }
    return counters;
}

static void await_sample(struct ctr_reader *countd, long pause)
{
    static int64_t seen;
    int64_t samples = seen;

    while (samples == seen) {
        usleep(pause);
        if (ctr_reader_refresh(countd) || ctr_reader_get(countd, "countd.sample", &samples))
            errx(2, "cannot read countd's own series");
    }
    seen = samples;
}

int main(int argc, char **argv)
{
    struct ctr_reader *countd;

    if (argc != 5 || ctr_reader_open_pid((pid_t)strtol(argv[3], NULL, 10), &countd))
        errx(2, "usage: rising SERIES ONE-IN COUNTD-PID POLL-MICROSECONDS");
    long count = strtol(argv[1], NULL, 10), one_in = strtol(argv[2], NULL, 10);
    struct ctr_counter **counters = define(count);
    struct ctr_counter *rounds = ctr_counter_define("rising", "rounds", "Rounds made", NULL);

    for (;;) {
        await_sample(countd, strtol(argv[4], NULL, 10));
        for (long i = 0; i < count; i++)
            if (one_in == 1 || random() % one_in == 0)
                ctr_counter_add(counters[i], 1 + random() % 99);
        ctr_counter_add(rounds, 1);
    }
}
