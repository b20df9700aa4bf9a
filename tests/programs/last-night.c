/*
 * Writes the store of a countd that has watched the manual's program "web" for 16 or more hours.
 * From 03:10 to 03:20 local time its /search was slow and failing, and at 08:00 it was deployed.
 * Usage: last-night STORE [HOURS], at about noon.
 */
#include "simulation.h"

#include "common/history/ledger/instance.h"
#include "format/buckets.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define USUAL_HOURS 16
#define STORE_SIZE (128 << 10) /* so small that the night is in the tier of minutes */
#define QUICK (4 * MILLISECOND)
#define SLOW (800 * MILLISECOND)

struct played_series {
    struct series *series;
    int64_t counts[2]; /* a timer's spans that were QUICK and SLOW; or, first, the value */
};

static struct instance *web;

static struct played_series define(enum ctr_kind kind, const char *name, const char *const *labels)
{
    struct ctr_series definition = {
        .name = name, .labels = labels, .category = "", .title = "", .help = "", .kind = kind};

    return (struct played_series){share_open(web, &definition)};
}

static void add(struct played_series *played, int64_t amount)
{
    played->counts[0] += amount;
    share_update(web, played->series, &(struct ctr_reading){played->counts[0]});
}

static void observe(struct played_series *played, bool slow, int64_t spans)
{
    played->counts[slow] += spans;
    const int64_t *counts = played->counts;
    const struct ctr_bucket buckets[] = {{ctr_bucket_of(QUICK), counts[0]},
                                         {ctr_bucket_of(SLOW), counts[1]}};
    struct ctr_distribution distribution = {
        buckets, counts[1] ? 2 : 1,        counts[0] * QUICK + counts[1] * SLOW,
        QUICK,   counts[1] ? SLOW : QUICK, .preempted = CTR_UNKNOWN};

    share_update(web, played->series, &(struct ctr_reading){counts[0] + counts[1], &distribution});
}

static int second_of_day(int64_t time)
{
    struct tm parts;

    localtime_r(&(time_t){time / SECOND}, &parts);
    return parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
}

static void play_hours(struct simulated_countd *simulation)
{
    const char *counter = "http.requests", *timer = "http.time";
    struct played_series
        logins = define(CTR_KIND_COUNTER, counter,
                        (const char *[]){"code", "200", "route", "/login", NULL}),
        searches = define(CTR_KIND_COUNTER, counter,
                          (const char *[]){"code", "200", "route", "/search", NULL}),
        failures = define(CTR_KIND_COUNTER, counter,
                          (const char *[]){"code", "503", "route", "/search", NULL}),
        login_time = define(CTR_KIND_TIMER, timer, (const char *[]){"route", "/login", NULL}),
        search_time = define(CTR_KIND_TIMER, timer, (const char *[]){"route", "/search", NULL}),
        queue = define(CTR_KIND_GAUGE, "threadpool.queued_tasks", (const char *[]){NULL});

    instance_catch_up(web);
    while (simulation->sampler.read_at.wall + SECOND < wall_clock()) {
        simulation_wait(simulation, SECOND);
        int64_t time = simulation->sampler.read_at.wall;
        int second = second_of_day(time) - 3 * 3600 - 10 * 60;
        bool failing = second > 0 && second <= 600;
        int64_t logged_in = 10 + random() % 21, searched = 50 + random() % 101;

        add(&logins, logged_in);
        add(&searches, searched);
        add(&failures, failing ? 20 : 0);
        observe(&login_time, false, logged_in);
        observe(&search_time, failing, searched);
        add(&queue, (second == 333 ? 940 : random() % 9) - queue.counts[0]);
        if (second_of_day(time) == 8 * 3600)
            instance_add_mark(web, &(struct ctr_mark_entry){.text = "deploy 1.4.2", .time = time});
        simulation_sample(simulation, false);
        if (time % HOUR == 0)
            store_commit(&simulation->sampler.ledger.store);
    }
}

int main(int argc, char **argv)
{
    static struct simulated_countd simulation;

    if (argc != 2 && argc != 3)
        errx(2, "usage: last-night STORE [HOURS]");
    long hours = argc == 3 ? strtol(argv[2], NULL, 10) : USUAL_HOURS;

    simulation.sampler.read_at =
        (struct moment){.clock = SECOND, .wall = (time(NULL) - hours * 3600) * SECOND};
    simulation_open(&simulation, argv[1], STORE_SIZE);
    struct claim *claim = simulation_start(&simulation, geteuid(), "web", "ctr.web.1.night", false);

    web = claim->instance;
    play_hours(&simulation);
    claim_settle(claim, CTR_STATE_EXITED);
    simulation_close(&simulation, true);
    return 0;
}
