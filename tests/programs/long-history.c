/*
 * Writes the store of a countd that has watched a program "shop" for a long time.
 *
 * usage: long-history STORE END HOURS MINUTES SECONDS [SERIES]
 *
 * It has so many hourly samples, then minutely ones, and then ones a second apart, up to END: a
 * whole hour, in seconds since the epoch. In the last five minutes
 * - backup.bytes rose for three minutes, as it does every day;
 * - cache.entries went on climbing, as it had for six hours;
 * - http.errors counted its first three;
 * - http.requests{route="/r0"} stood still for 45 seconds, 160 seconds before the end.
 * countd was down for the hours from a third to three eighths of the way, and there are three
 * marks. SERIES more are calm: a tenth are gauges, a hundredth timers, and the rest counters.
 */
#include "simulation.h"

#include "common/history/ledger/instance.h"
#include "format/buckets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ROUTES 12
#define SPAN_SIZES 16
#define STORE_SIZE (64 << 20)

struct told_series {
    struct series *series;
    enum ctr_kind kind;
    int64_t count;
    int64_t spans[SPAN_SIZES]; /* of a timer: how many took 1 ms, 2 ms and so on */
};

static struct simulated_countd simulation;
static struct instance *shop;
static struct told_series backup, cache, errors, queue, latency, routes[ROUTES];
static LIST(struct told_series) calm;

static struct told_series define(enum ctr_kind kind, const char *name, const char *route)
{
    const char *labels[] = {route ? "route" : NULL, route, NULL};
    struct ctr_series definition = {
        .name = name, .labels = labels, .category = "", .title = "", .help = "", .kind = kind};

    return (struct told_series){share_open(shop, &definition), kind};
}

/* A count with about the noise of so many events at random. */
static int64_t about(double mean)
{
    return llround(fmax(0, mean + sqrt(mean) * ((double)(random() % 2001) / 1000 - 1)));
}

static void set(struct told_series *told, int64_t level)
{
    told->count = level;
    share_update(shop, told->series, &(struct ctr_reading){level});
}

static void time_spans(struct told_series *timer, double count)
{
    struct ctr_bucket buckets[SPAN_SIZES];
    struct ctr_distribution spans = {buckets, SPAN_SIZES, .min = MILLISECOND,
                                     .max = SPAN_SIZES * MILLISECOND, .preempted = CTR_UNKNOWN};

    for (int i = 0; i < SPAN_SIZES; i++) {
        timer->spans[i] += 1 + about(count / (2 << i));
        buckets[i] = (struct ctr_bucket){ctr_bucket_of((i + 1) * MILLISECOND), timer->spans[i]};
        spans.sum += (ctr_value)timer->spans[i] * (i + 1) * MILLISECOND;
    }
    share_update(shop, timer->series,
                 &(struct ctr_reading){ctr_distribution_count(&spans), &spans});
}

/* How much of the step that ends so long ago was between two ages, all in seconds. */
static int64_t overlap(int64_t age, int64_t step, int64_t oldest, int64_t newest)
{
    int64_t seconds = (age + step < oldest ? age + step : oldest) - (age > newest ? age : newest);

    return seconds > 0 ? seconds : 0;
}

static void live_through(int64_t age, int64_t step)
{
    double seconds = (double)step, busy = 1 + 0.5 * cos(2 * M_PI * (double)age / 86400);
    int64_t backing_up =
        overlap(age % 86400, step, 240, 60) + overlap(age % 86400, step, 86400 + 240, 86400 + 60);

    set(&backup, backup.count + about(1e3 * seconds + 1e6 * (double)backing_up));
    set(&cache, 50000 + random() % 20 + (age < 6 * 3600 ? 6 * 3600 - age : 0));
    set(&errors, age < 100 ? 3 : 0);
    set(&queue, about(40 * busy) + random() % 15);
    time_spans(&latency, 500 * seconds);
    for (int i = 0; i < ROUTES; i++) {
        double serving = seconds - (i == 0 ? (double)overlap(age, step, 205, 160) : 0);

        set(&routes[i], routes[i].count + about((200 - 15 * i) * busy * serving));
    }
    each_pointer(each, calm) {
        if (each->kind == CTR_KIND_TIMER)
            time_spans(each, 500 * seconds);
        else if (each->kind == CTR_KIND_GAUGE)
            set(each, about(1000));
        else
            set(each, each->count + about(800 * seconds));
    }
}

static void define_all(long more)
{
    char name[32];

    backup = define(CTR_KIND_COUNTER, "backup.bytes", NULL);
    cache = define(CTR_KIND_GAUGE, "cache.entries", NULL);
    errors = define(CTR_KIND_COUNTER, "http.errors", NULL);
    queue = define(CTR_KIND_GAUGE, "pool.queued", NULL);
    latency = define(CTR_KIND_TIMER, "http.time", NULL);
    for (int i = 0; i < ROUTES; i++) {
        snprintf(name, sizeof(name), "/r%d", i);
        routes[i] = define(CTR_KIND_COUNTER, "http.requests", name);
    }
    for (long i = 0; i < more; i++) {
        enum ctr_kind kind = i % 10 ? CTR_KIND_COUNTER : CTR_KIND_GAUGE;

        snprintf(name, sizeof(name), "calm.s%ld", i);
        APPEND(&calm, define(i % 100 == 1 ? CTR_KIND_TIMER : kind, name, NULL));
    }
    instance_catch_up(shop);
}

static void mark(const char *text)
{
    instance_add_mark(
        shop, &(struct ctr_mark_entry){.text = text, .time = simulation.sampler.read_at.wall});
}

int main(int argc, char **argv)
{
    struct store *store = &simulation.sampler.ledger.store;
    int64_t numbers[5] = {0};

    if (argc != 6 && argc != 7)
        errx(2, "usage: long-history STORE END HOURS MINUTES SECONDS [SERIES]");
    for (int i = 2; i < argc; i++)
        numbers[i - 2] = strtoll(argv[i], NULL, 10);
    int64_t hours = numbers[1], seconds = numbers[3], minutes = 60 * numbers[2] + seconds;
    int64_t age = 3600 * hours + minutes, down = 0;

    simulation.sampler.read_at = (struct moment){SECOND, (numbers[0] - age) * SECOND};
    simulation_open(&simulation, argv[1], STORE_SIZE);
    shop = simulation_start(&simulation, geteuid(), "shop", "ctr.shop.1.long", false)->instance;
    define_all(numbers[4]);
    for (int64_t count = 0; age > 0; count++) {
        int64_t step = age > minutes ? 3600 : age > seconds ? 60 : 1;

        age -= step;
        simulation_wait(&simulation, step * SECOND);
        if (count > hours / 3 && count < hours * 3 / 8) {
            down++;
            continue;
        }
        live_through(age, step);
        if (count == hours / 2)
            mark("deploy 1.0");
        if (age == 1200)
            mark("deploy <b>1.1</b> & \"co\"");
        if (age == 1140)
            mark("caches warm");
        simulation_sample(&simulation, down > 0);
        down = 0;
        store_commit(store);
        if (count % 64 == 0)
            saver_wait(store->saver);
    }
    simulation_close(&simulation, true);
    return 0;
}
