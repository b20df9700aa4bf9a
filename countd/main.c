/* countd: its options, and the one loop that drives sampling and serving. */
#include "collect/sampler.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/base/options.h"
#include "common/history/ledger/open.h"
#include "http/server.h"
#include "notify.h"
#include "place.h"
#include "read/find.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a change in the directory, so that a burst of short processes is collected in batches. */
#define SETTLING_TIME (50 * MILLISECOND)

#define MIN_MEMORY (INT64_C(16) << 20)

enum { SAMPLING_PRIORITY, USUAL_PRIORITY, PRIORITIES };

struct settings {
    int64_t interval, size; /* or 0, for what the store remembers */
    int64_t memory;
    const char *store;
    bool foreign;
    struct server_settings server;
};

struct daemon {
    struct store_place place;
    struct sampler sampler;
    struct server *server;
    struct event_base *base;
    struct event *sample, *tend, *change, *collect, *saved, *terminate, *interrupt;

    /* The next sample. */
    int64_t due, due_by_wall; /* the first is by the monotonic clock */
    int64_t passed_over;      /* samples that would have been due before it */
};

static int take_interval(void *target, const char *value, struct ctr_error *error)
{
    int64_t *interval = target;
    int result = take_duration(interval, value, error);

    if (result == 0 && (*interval < MIN_INTERVAL || *interval > MAX_INTERVAL))
        return ctr_fail(error, ERANGE, "not between 1ms and 1d");
    return result;
}

static int take_store_size(void *target, const char *value, struct ctr_error *error)
{
    int64_t *size = target;
    int result = take_size(size, value, error);

    if (result == 0 && (*size < MIN_STORE_SIZE || *size > MAX_STORE_SIZE))
        return ctr_fail(error, ERANGE, "not between 64K and 4G");
    return result;
}

static int take_memory(void *target, const char *value, struct ctr_error *error)
{
    int64_t *memory = target;
    int result = take_size(memory, value, error);

    if (result == 0 && *memory < MIN_MEMORY)
        return ctr_fail(error, ERANGE, "less than 16M");
    return result;
}

static struct settings read_settings(int argc, char **argv)
{
    struct settings settings = {.memory = 512 << 20};
    const struct command_option options[] = {
        {'i', "interval", "DURATION", "time between samples (as before, or 1s)", take_interval,
         &settings.interval},
        {0, "size", "SIZE", "of history in the store (as before, or 32M)", take_store_size,
         &settings.size},
        {0, "memory", "SIZE", "the most memory to take (512M)", take_memory, &settings.memory},
        {0, "store", "FILE", "keep history and totals in that file", take_string, &settings.store},
        SERVER_OPTIONS(&settings.server),
        {0, "foreign", NULL, "sample other libraries' counters too", take_flag, &settings.foreign},
        {0},
    };
    const struct command command = {
        .usage = "[options]",
        .summary = "Sample every program's series, and keep their history and totals.",
        .options = options,
        .manual = "countd(8)",
    };
    char **operands = parse_options(&command, argc, argv);

    if (*operands)
        die("%s: unexpected operand; see --help", *operands);
    if (settings.store && !*settings.store)
        die("--store: empty file name");
    return settings;
}

static void schedule(struct event *event, int64_t delay)
{
    int64_t microseconds = delay > 0 ? (delay + 999) / 1000 : 0;

    event_add(event, &(struct timeval){microseconds / 1000000, microseconds % 1000000});
}

/* Schedules the sample that is due at a time on the wall clock, which now says wall. */
static void schedule_sample(struct daemon *daemon, int64_t due, int64_t wall)
{
    daemon->due_by_wall = due;
    daemon->due = monotonic_clock() + (due - wall);
    schedule(daemon->sample, due - wall);
}

/* Samples fall on whole multiples of the interval. This finds one that is not too close to now. */
static void find_the_beat(struct daemon *daemon)
{
    int64_t interval = daemon->sampler.interval, wall = wall_clock();

    daemon->passed_over = 0;
    schedule_sample(daemon, ((wall + interval / 2) / interval + 1) * interval, wall);
}

/* A sample that is a whole interval late is missed, and not made up. */
static void on_sample(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    int64_t interval = daemon->sampler.interval, began = monotonic_clock();
    int64_t late = began - daemon->due, missed = late / interval;
    int64_t step = wall_clock() - (daemon->due_by_wall + late); /* of the wall clock */
    int64_t due = daemon->due_by_wall + missed * interval;
    bool on_the_beat = llabs(step) < interval / 2;

    sampler_sample(&daemon->sampler, on_the_beat ? due : 0, daemon->passed_over + missed);
    int64_t wall = wall_clock(), took = monotonic_clock() - began;

    if (!on_the_beat || llabs(wall - due) > 2 * interval + took) {
        find_the_beat(daemon);
        return;
    }
    due = daemon->sampler.read_at.due;
    /* A slow sample that overran waits for the next beat, or clients would never get a turn. */
    daemon->passed_over = took > interval / 2 && wall > due ? (wall - due) / interval : 0;
    schedule_sample(daemon, due + (daemon->passed_over + 1) * interval, wall);
}

static void on_collect(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;

    if (sampler_collect(&daemon->sampler))
        schedule(daemon->collect, MILLISECOND);
}

static void on_change(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;

    sampler_take_events(&daemon->sampler);
    if (!evtimer_pending(daemon->collect, NULL))
        schedule(daemon->collect, SETTLING_TIME);
}

static void on_saved(evutil_socket_t fd, short what, void *sampler)
{
    sampler_follow_saver(sampler);
}

static void on_tend(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    struct ctr_error error;

    timeline_watch(&daemon->sampler.ledger.store.timeline);
    if (sampler_tend(&daemon->sampler, &error) < 0)
        die("%s: %s", daemon->sampler.heartbeat.path, error.text);
    server_check(daemon->server);
    on_collect(fd, what, daemon);
}

static void on_signal(evutil_socket_t fd, short what, void *base)
{
    event_base_loopbreak(base);
}

static void make_events(struct daemon *daemon)
{
    struct event_config *config = must(event_config_new());
    struct event_base *base;

    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    /* However many clients are ready, look whether a sample is due after each. */
    event_config_set_max_dispatch_interval(config, NULL, 1, USUAL_PRIORITY);
    base = event_base_new_with_config(config);
    daemon->base = base;
    event_config_free(config);
    if (!base || event_base_priority_init(base, PRIORITIES) < 0)
        die("cannot start the event loop: %s", strerror(errno));
    daemon->sample = must(evtimer_new(base, on_sample, daemon));
    daemon->collect = must(evtimer_new(base, on_collect, daemon));
    daemon->tend = must(event_new(base, -1, EV_PERSIST, on_tend, daemon));
    daemon->change = must(event_new(base, daemon->sampler.discovery.inotify, EV_READ | EV_PERSIST,
                                    on_change, daemon));
    daemon->terminate = must(evsignal_new(base, SIGTERM, on_signal, base));
    daemon->interrupt = must(evsignal_new(base, SIGINT, on_signal, base));
    event_priority_set(daemon->sample, SAMPLING_PRIORITY);
    event_add(daemon->terminate, NULL);
    event_add(daemon->interrupt, NULL);
}

static const char *checked_directory(void)
{
    const char *directory = ctr_directory();
    struct ctr_error error;
    struct stat status;

    if (!*directory)
        die("CTR_DIR is empty, so there is nothing to sample");
    if (stat(directory, &status) < 0) {
        ctr_fail_system(&error, errno);
        die("%s: %s", directory, error.text);
    }
    return directory;
}

/* A file that the user named is never overwritten unless it is a store. */
static void open_ledger(struct ledger *ledger, const struct store_place *place,
                        const struct settings *settings)
{
    const char *path = place->former ? place->former : place->path;
    struct store *store = &ledger->store;
    struct ctr_error error;
    int result = place->is_named ? 0 : evict_squatter(path, &error);

    if (result == 0)
        result = ledger_open(ledger, path, settings->size, settings->interval, &error);
    if (result == -EILSEQ && !place->is_named)
        result = load_incomplete(&error, "damaged; its totals and history are lost");
    if (result < 0)
        die("%s: %s", path, error.text);
    ledger->lacks_counts = result == LOADED_INCOMPLETE;
    if (result == LOADED_DAMAGED || result == LOADED_INCOMPLETE) {
        store->file.keep_as = unforeseen_name(path, "damaged");
        warning("%s: %s; the file will be kept as %s", path, error.text, store->file.keep_as);
    }
    if (place->former) {
        warning("%s: moving it to %s", path, place->path);
        file_move(&store->file, place->path);
    }
    timeline_watch(&store->timeline);
}

static void log_store(const struct store *store, const struct store_place *place)
{
    const struct archive *archive = &store->archive;
    char size[NUMBER_SIZE], interval[NUMBER_SIZE];

    warning("the store is %s (size %s, interval %s), %s", place->path,
            format_size(size, (int64_t)archive->settings.size),
            format_duration(interval, (double)archive->settings.interval),
            place_is_volatile(place) ? "and a reboot will empty it; --store can put it on disk"
                                     : "and it outlives a reboot");
    if (archive->size < archive->settings.size)
        warning("%s: its file system has room for only %s of history, for now", place->path,
                format_size(size, (int64_t)archive->size));
}

static void start(struct daemon *daemon, const char *directory, const struct settings *settings)
{
    struct sampler *sampler = &daemon->sampler;
    struct ctr_error error;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    ctr_arena_guard();
    sampler->pid = getpid();
    sampler->memory = settings->memory;
    if (heartbeat_start(&sampler->heartbeat, directory, &error) < 0)
        die("%s: %s", sampler->heartbeat.path, error.text);
    notify_starting();
    daemon->place = place_choose(directory, settings->store);
    open_ledger(&sampler->ledger, &daemon->place, settings);
    sampler->interval = sampler->ledger.store.archive.settings.interval;
    discovery_start(&sampler->discovery, directory, settings->foreign, &sampler->ledger);
    make_events(daemon);
    if (server_open(daemon->base, sampler, &settings->server, &daemon->server, &error) < 0)
        die("%s", error.text);
    if (sampler_start(sampler, &error) < 0)
        die("%s: %s", daemon->place.path, error.text);
    log_store(&sampler->ledger.store, &daemon->place);
    notify_ready();

    daemon->saved = must(event_new(daemon->base, saver_signal(sampler->ledger.store.saver),
                                   EV_READ | EV_PERSIST, on_saved, sampler));
    event_add(daemon->saved, NULL);
    if (sampler->discovery.inotify >= 0)
        event_add(daemon->change, NULL);
    find_the_beat(daemon);
    schedule(daemon->tend, SECOND);
    schedule(daemon->collect, 0);
}

static void stop(struct daemon *daemon)
{
    struct event *events[] = {daemon->sample, daemon->tend,      daemon->change,   daemon->collect,
                              daemon->saved,  daemon->terminate, daemon->interrupt};

    server_stop(daemon->server);
    sampler_finish(&daemon->sampler);
    for (size_t i = 0; i < LENGTH(events); i++)
        event_free(events[i]);
    event_base_free(daemon->base);
    discovery_stop(&daemon->sampler.discovery);
    ledger_close(&daemon->sampler.ledger);
    heartbeat_stop(&daemon->sampler.heartbeat);
    place_release(&daemon->place);
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    struct settings settings = read_settings(argc, argv);

    start(&daemon, checked_directory(), &settings);
    if (event_base_dispatch(daemon.base) < 0)
        die("the event loop failed: %s", strerror(errno));
    stop(&daemon);
    return 0;
}
