/* countd: its options, and the one loop that drives sampling and serving. */
#include "collect/heartbeat.h"
#include "collect/sampler.h"
#include "collect/squatter.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/options.h"
#include "http/server.h"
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

enum { SAMPLING_PRIORITY, USUAL_PRIORITY, PRIORITIES };

struct settings {
    int64_t interval, size;
    const char *store, *listen;
    bool foreign;
};

struct daemon {
    struct sampler sampler;
    struct heartbeat heartbeat;
    struct server *server;
    struct event_base *base;
    struct event *sample, *tend, *change, *collect, *terminate, *interrupt;
    int64_t due; /* the next sample, by the monotonic clock */
};

static int take_interval(void *target, const char *value, struct ctr_error *error)
{
    int64_t *interval = target;
    int result = take_duration(interval, value, error);

    if (result == 0 && (*interval < MILLISECOND || *interval > 86400 * SECOND))
        return ctr_fail(error, ERANGE, "not between 1ms and 1d");
    return result;
}

static int take_ring_size(void *target, const char *value, struct ctr_error *error)
{
    int64_t *size = target;
    int result = take_size(size, value, error);

    if (result == 0 && (*size < MIN_RING_SIZE || *size > MAX_RING_SIZE))
        return ctr_fail(error, ERANGE, "not between 64K and 4G");
    return result;
}

static struct settings read_settings(int argc, char **argv)
{
    struct settings settings = {.interval = SECOND, .size = 16 << 20};
    const struct command_option options[] = {
        {'i', "interval", "DURATION", "time between samples (1s)", take_interval,
         &settings.interval},
        {0, "size", "SIZE", "of the ring that holds history (16M)", take_ring_size, &settings.size},
        {0, "store", "FILE", "keep history and totals there, not in $CTR_DIR", take_string,
         &settings.store},
        {0, "listen", "ADDRESS:PORT", "serve /metrics to Prometheus", take_string,
         &settings.listen},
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

/* Samples keep to a fixed beat. One that is a whole interval late is missed, and not made up. */
static void on_sample(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    int64_t interval = daemon->sampler.interval;
    int64_t began = monotonic_clock(), missed = (began - daemon->due) / interval, now;

    sampler_sample(&daemon->sampler, missed);
    daemon->due += (missed + 1) * interval;
    now = monotonic_clock();
    /* A slow sample that overran waits for the next beat, or clients would never get a turn. */
    if (now - began > interval / 2)
        schedule(daemon->sample, interval - (now - daemon->due + interval) % interval);
    else
        schedule(daemon->sample, daemon->due - now);
}

static void on_collect(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;

    if (sampler_collect(&daemon->sampler))
        schedule(daemon->collect, MILLISECOND);
    else if (daemon->sampler.discovery.inotify >= 0)
        event_add(daemon->change, NULL);
}

static void on_change(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;

    schedule(daemon->collect, SETTLING_TIME);
}

static void on_tend(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    struct ctr_error error;

    /* While the directory is missing there is nothing to do but to try again. */
    if (heartbeat_beat(&daemon->heartbeat, &error) == -EBUSY)
        die("%s: %s", daemon->heartbeat.path, error.text);
    server_check(daemon->server);
    sampler_tend(&daemon->sampler);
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
    daemon->base = base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base || event_base_priority_init(base, PRIORITIES) < 0)
        die("cannot start the event loop: %s", strerror(errno));
    daemon->sample = must(evtimer_new(base, on_sample, daemon));
    daemon->collect = must(evtimer_new(base, on_collect, daemon));
    daemon->tend = must(event_new(base, -1, EV_PERSIST, on_tend, daemon));
    daemon->change =
        must(event_new(base, daemon->sampler.discovery.inotify, EV_READ, on_change, daemon));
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
static void open_store(struct store *store, const char *path, const struct settings *settings)
{
    struct ctr_error error;
    int result = settings->store ? 0 : evict_squatter(path, &error);

    if (result == 0)
        result = store_open(store, path, settings->size, &error);
    if (result == -EILSEQ && !settings->store)
        ctr_error_format(&error, "damaged; its totals and history are lost");
    else if (result < 0)
        die("%s: %s", path, error.text);
    if (result == 0)
        return;
    store->keep_as = unforeseen_name(path, "damaged");
    warning("%s: %s; the file will be kept as %s", path, error.text, store->keep_as);
}

/* A store that is out of room may find some later. One that cannot be made at all is a mistake. */
static void check_store(struct store *store)
{
    struct ctr_error error;
    int result = store_commit(store, &error);

    if (result < 0 && result != -ENOSPC && result != -EDQUOT && result != -EFBIG)
        die("%s: %s", store->path, error.text);
}

static void start(struct daemon *daemon, const char *directory, const char *store,
                  const struct settings *settings)
{
    struct sampler *sampler = &daemon->sampler;
    struct ctr_error error;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    ctr_arena_guard();
    if (heartbeat_start(&daemon->heartbeat, directory, &error) < 0)
        die("%s: %s", daemon->heartbeat.path, error.text);
    open_store(&sampler->store, store, settings);
    sampler->interval = settings->interval;
    discovery_start(&sampler->discovery, directory, settings->foreign, &sampler->store.ledger);
    make_events(daemon);
    if (server_start(daemon->base, sampler, settings->listen, &daemon->server, &error) < 0)
        die("%s", error.text);
    check_store(&sampler->store);

    sampler_sample(sampler, 0);
    daemon->due = monotonic_clock() + sampler->interval;
    schedule(daemon->sample, sampler->interval);
    schedule(daemon->tend, SECOND);
    schedule(daemon->collect, 0);
}

static void stop(struct daemon *daemon)
{
    struct event *events[] = {daemon->sample,  daemon->tend,      daemon->change,
                              daemon->collect, daemon->terminate, daemon->interrupt};

    server_stop(daemon->server);
    sampler_finish(&daemon->sampler);
    for (size_t i = 0; i < LENGTH(events); i++)
        event_free(events[i]);
    event_base_free(daemon->base);
    discovery_stop(&daemon->sampler.discovery);
    store_close(&daemon->sampler.store);
    heartbeat_stop(&daemon->heartbeat);
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    struct settings settings = read_settings(argc, argv);
    const char *directory = checked_directory();
    char *usual_store = format_text("%s/countd.%u.store", directory, geteuid());

    start(&daemon, directory, settings.store ? settings.store : usual_store, &settings);
    if (event_base_dispatch(daemon.base) < 0)
        die("the event loop failed: %s", strerror(errno));
    stop(&daemon);
    free(usual_store);
    return 0;
}
