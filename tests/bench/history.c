/*
 * Feeds countd's real store on a simulated clock, which ends at the present.
 *
 * usage: history fill STORE MEBIBYTES COUNTERS TIMERS PROCESSES HOURS MINUTES SECONDS
 *   Each second a counter rises by 0 to 99, and a timer gets 100 spans, lognormal with sigma 1. The
 *   processes share that work. Samples that would be merged anyway are not made: it feeds so many
 *   hours, then minutes, then seconds. Prints the seconds that each tier reaches back, the first of
 *   them at its least over the last third; and then the same for the timers' slowest spans.
 * usage: history host STORE
 *   Feeds what ctr-host would publish on a busy server, and 200 counters, to a store of the default
 *   size. Prints the seconds that each tier reaches back.
 * usage: history bytes STORE noisy|rare|large|steady
 *   Prints the bytes a sample of such counters takes, with names, times and checkpoints included.
 * usage: history export noisy|rare|large|steady
 *   Prints the same samples as VictoriaMetrics imports them.
 */
#include "../programs/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHAPE_SERIES = 300, SHAPE_SAMPLES = 40 * MAX_BLOCK_SAMPLES };
enum { SPANS_A_SECOND = 100, MEDIAN_SPAN = 1000000 };

static struct simulated_countd simulation;

static double uniform(void)
{
    return ((double)random() + 0.5) / 2147483648.0;
}

static double normal(void)
{
    return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

static int64_t poisson(double mean)
{
    if (mean > 30)
        return llround(fmax(0, mean + sqrt(mean) * normal()));
    double left = uniform() * exp(mean);
    int64_t count = 0;

    for (; left > 1; count++)
        left *= uniform();
    return count;
}

struct fed_series {
    struct instance *instance;
    struct series *series;
    int64_t value;
    struct ctr_distribution timer;
    int64_t *buckets; /* NULL for a counter */
};

static int64_t counter_rise(int64_t seconds)
{
    if (seconds == 1)
        return random() % 100;
    return llround(49.5 * (double)seconds + 28.87 * sqrt((double)seconds) * normal());
}

/* Only one span in twelve is this slow, and no faster one is likely to be a second's slowest. */
static void offer_if_slow(const struct fed_series *timer, int64_t duration)
{
    int64_t pid = 1000000 + timer->instance->identity.pid;
    char note[32];

    if (duration < 4 * MEDIAN_SPAN)
        return;
    struct ctr_slow_span span = {simulation.sampler.read_at.wall + random() % SECOND, duration, pid,
                                 pid + random() % 8, note};

    snprintf(note, sizeof(note), "request %08lx", random());
    series_offer_span(timer->series, timer->instance, &span);
}

static void observe(struct fed_series *timer, int64_t span, int64_t count)
{
    timer->buckets[ctr_bucket_of(span)] += count;
    timer->timer.sum += span * count;
    timer->timer.last = span;
    offer_if_slow(timer, span);
    if (!timer->timer.min || span < timer->timer.min)
        timer->timer.min = span;
    if (span > timer->timer.max)
        timer->timer.max = span;
}

static double share_below(int64_t span)
{
    return erfc(-log((double)span / MEDIAN_SPAN) / M_SQRT2) / 2;
}

/* Many spans are drawn a bucket at a time. */
static void time_spans(struct fed_series *timer, double spans)
{
    static double chances[CTR_BUCKETS];
    unsigned first = ctr_bucket_of(MEDIAN_SPAN / 400), last = ctr_bucket_of(MEDIAN_SPAN * 400);

    if (spans <= SPANS_A_SECOND) {
        for (int64_t left = (int64_t)(spans + uniform()); left; left--)
            observe(timer, llround(MEDIAN_SPAN * exp(normal())), 1);
        return;
    }
    for (unsigned bucket = first; bucket <= last; bucket++) {
        int64_t least = ctr_bucket_min(bucket), width = ctr_bucket_max(bucket) + 1 - least;

        if (chances[bucket] == 0)
            chances[bucket] = share_below(least + width) - share_below(least);
        int64_t count = poisson(spans * chances[bucket]);

        if (count)
            observe(timer, least + random() % width, count);
    }
    observe(timer, llround(MEDIAN_SPAN * exp(normal())), 1);
}

static void report(struct fed_series *each)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_reading reading = {each->value};

    if (each->buckets && each->timer.max) {
        each->timer.buckets = buckets;
        each->timer.bucket_count = 0;
        for (unsigned i = ctr_bucket_of(each->timer.min); i <= ctr_bucket_of(each->timer.max); i++)
            if (each->buckets[i])
                buckets[each->timer.bucket_count++] = (struct ctr_bucket){i, each->buckets[i]};
        reading.distribution = &each->timer;
    }
    share_update(each->instance, each->series, &reading);
}

/* Indexed by process, then by series. */
static struct fed_series *define(long counters, long timers, long processes)
{
    struct fed_series *all = allocate(processes * (counters + timers), sizeof(*all));
    struct fed_series *each = all;

    for (long process = 0; process < processes; process++) {
        struct instance *instance =
            simulation_start(&simulation, 0, "rising", "arena", false)->instance;

        for (long i = 0; i < counters + timers; i++, each++) {
            char *name = format_text("rising.%c%ld", i < counters ? 'c' : 't', i);

            each->instance = instance;
            each->series = simulation_define(
                instance, i < counters ? CTR_KIND_COUNTER : CTR_KIND_TIMER, name, NULL);
            each->timer.preempted = CTR_UNKNOWN;
            if (i >= counters)
                each->buckets = allocate(CTR_BUCKETS, sizeof(int64_t));
            free(name);
        }
    }
    return all;
}

static void start(const char *path, size_t size, int64_t duration)
{
    int64_t first = wall_clock() - duration;

    simulation.sampler.read_at.wall = first - first % HOUR;
    simulation_open(&simulation, path, size);
}

/* A sample is up to half a millisecond late, as a real one is. */
static void take_sample(int64_t seconds)
{
    int64_t late = simulation.sampler.read_at.wall % SECOND;

    simulation_wait(&simulation, seconds * SECOND - late + random() % (MILLISECOND / 2));
    simulation_sample(&simulation, false);
    store_commit(&simulation.sampler.ledger.store);
    /* The disk would have had minutes for these. */
    if (simulation.sampler.ledger.store.commits % 64 == 0)
        saver_wait(simulation.sampler.ledger.store.saver);
}

struct workload {
    long counters, timers, processes;
    struct fed_series *all;
};

/* Each second's work goes to all processes. To save time, a longer step's goes to one in turn. */
static void work_for(const struct workload *load, int64_t seconds, long turn)
{
    long width = load->counters + load->timers, workers = seconds == 1 ? load->processes : 1;

    for (long i = 0; i < width; i++) {
        int64_t rise = i < load->counters ? counter_rise(seconds) : 0;

        for (long left = workers; left; left--) {
            struct fed_series *each = &load->all[(turn + left) % load->processes * width + i];
            int64_t part = left == 1 ? rise : poisson((double)rise / (double)left);

            if (part > rise)
                part = rise;
            each->value += part;
            rise -= part;
            if (each->buckets)
                time_spans(each, (double)(SPANS_A_SECOND * seconds) / (double)workers);
            report(each);
        }
    }
    take_sample(seconds);
}

static void print_reach_of_spans(void)
{
    struct archive *archive = &simulation.sampler.ledger.store.archive;
    const struct stream *stream = archive_stream(archive, STREAM_SPANS, 0);
    struct past_reader *past = past_open(archive);
    struct resolution resolution = resolution_of(&simulation.sampler.ledger.store.timeline, past);

    resolution_limit(&resolution, stream, MAX_SAMPLE);
    for (unsigned tier = 0; tier < TIERS; tier++) {
        int64_t oldest = sample_after(&resolution, resolution.left[tier] - 1);
        int64_t reach = simulation.sampler.read_at.clock - sample_moment(&resolution, oldest).clock;

        printf(" %lld", (long long)(reach / SECOND));
    }
    putchar('\n');
    past_close(past);
}

static void fill(const char *path, char **words)
{
    long numbers[7];

    for (size_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = strtol(words[i], NULL, 10);
    struct workload load = {numbers[1], numbers[2], numbers[3]};
    long hours = numbers[4], minutes = numbers[5], seconds = numbers[6];
    int64_t least_reach = INT64_MAX;

    start(path, numbers[0] << 20, hours * HOUR + minutes * MINUTE + seconds * SECOND);
    load.all = define(load.counters, load.timers, load.processes);
    for (long i = 0; i < hours + minutes; i++)
        work_for(&load, i < hours ? 3600 : 60, i);
    for (long i = 0; i < seconds; i++) {
        work_for(&load, 1, i);
        int64_t reach =
            i < seconds * 2 / 3 ? INT64_MAX : simulation_status(&simulation).tiers[0].reach;

        if (reach < least_reach)
            least_reach = reach;
    }
    struct status status = simulation_status(&simulation);

    printf("%lld %lld %lld", (long long)(least_reach / SECOND),
           (long long)(status.tiers[1].reach / SECOND),
           (long long)(status.tiers[2].reach / SECOND));
    print_reach_of_spans();
    simulation_close(&simulation, true);
}

/* So many series, of which each changes by about step in a second, in multiples of unit. */
static const struct host_shape {
    enum ctr_kind kind;
    int count;
    double step, unit;
} host_shapes[] = {
    {CTR_KIND_COUNTER, 8, 2e8, 1e7},  /* the CPUs' modes */
    {CTR_KIND_COUNTER, 3, 2e7, 1e3},  /* stalls */
    {CTR_KIND_COUNTER, 6, 1e6, 4096}, /* two disks */
    {CTR_KIND_COUNTER, 7, 1e6, 1},    /* three interfaces, and retransmits */
    {CTR_KIND_COUNTER, 30, 1e7, 1},   /* the CPU time of commands that run */
    {CTR_KIND_COUNTER, 64, 0, 1},     /* and of those that sleep; errors */
    {CTR_KIND_GAUGE, 1, 1e8, 1e7},    /* the load */
    {CTR_KIND_GAUGE, 6, 1e6, 4096},   /* memory, swap, and four file systems' room */
    {CTR_KIND_GAUGE, 30, 1e5, 4096},  /* the memory of commands that run */
    {CTR_KIND_GAUGE, 24, 1, 1},       /* inodes, and ten commands' processes and threads */
    {CTR_KIND_GAUGE, 225, 0, 1},      /* all other levels */
};

static void run_host(struct fed_series *each, int64_t seconds)
{
    for (const struct host_shape *shape = host_shapes; shape < host_shapes + LENGTH(host_shapes);
         shape++) {
        for (int i = 0; i < shape->count; i++, each++) {
            double change = shape->step * sqrt((double)seconds) * normal();

            if (shape->kind == CTR_KIND_COUNTER)
                change = fmax(0, shape->step * (double)seconds * (0.5 + uniform()));
            each->value += llround(change / shape->unit) * (int64_t)shape->unit;
            report(each);
        }
    }
}

static void fill_as_host(const char *path)
{
    /* Three samples for each that will stay, so that a gauge has its extremes and its mean. */
    static const struct {
        int64_t seconds, samples;
    } stages[] = {{1200, 3 * 13000}, {20, 3 * 20000}, {1, 24000}};
    LIST(struct fed_series) host = {0};
    struct workload load = {200, 0, 1};
    int64_t duration = 0;

    for (size_t i = 0; i < LENGTH(stages); i++)
        duration += stages[i].seconds * stages[i].samples * SECOND;
    start(path, USUAL_STORE_SIZE, duration);
    load.all = define(load.counters, 0, 1);
    struct instance *instance = simulation_start(&simulation, 0, "host", "arena", false)->instance;

    for (size_t shape = 0; shape < LENGTH(host_shapes); shape++) {
        for (int i = 0; i < host_shapes[shape].count; i++) {
            char *name = format_text("host.shape%zu_%d", shape, i);

            APPEND(&host,
                   (struct fed_series){
                       instance, simulation_define(instance, host_shapes[shape].kind, name, NULL)});
            free(name);
        }
    }
    for (size_t stage = 0; stage < LENGTH(stages); stage++) {
        for (int64_t i = 0; i < stages[stage].samples; i++) {
            run_host(host.items, stages[stage].seconds);
            work_for(&load, stages[stage].seconds, 0);
        }
    }
    struct status status = simulation_status(&simulation);

    for (unsigned tier = 0; tier < TIERS; tier++)
        printf("%lld ", (long long)(status.tiers[tier].reach / SECOND));
    putchar('\n');
    simulation_close(&simulation, true);
    free(host.items);
}

static int64_t rise_of(const char *shape)
{
    if (strcmp(shape, "noisy") == 0)
        return random() % 100;
    if (strcmp(shape, "rare") == 0)
        return random() % 10 ? 0 : random() % 100;
    return strcmp(shape, "large") == 0 ? 49500 + random() % 1000 : 1000;
}

/* Indexed by series, then by sample. */
static int64_t *make_samples(const char *shape)
{
    int64_t *values = allocate(SHAPE_SERIES * SHAPE_SAMPLES, sizeof(*values));

    for (size_t i = 0; i < SHAPE_SERIES * SHAPE_SAMPLES; i++)
        values[i] = (i % SHAPE_SAMPLES ? values[i - 1] : 0) + rise_of(shape);
    return values;
}

static void measure_bytes(const char *path, const char *shape)
{
    struct store *store = &simulation.sampler.ledger.store;
    int64_t *values = make_samples(shape);

    start(path, 16 << 20, SHAPE_SAMPLES * SECOND);
    struct fed_series *all = define(SHAPE_SERIES, 0, 1);

    for (size_t sample = 0; sample < SHAPE_SAMPLES; sample++) {
        for (size_t i = 0; i < SHAPE_SERIES; i++) {
            all[i].value = values[i * SHAPE_SAMPLES + sample];
            report(&all[i]);
        }
        take_sample(1);
    }
    saver_wait(store->saver);
    size_t bytes = store_used(store) + 2 * saver_progress(store->saver).checkpoint_size;

    printf("%f\n", (double)bytes / SHAPE_SERIES / SHAPE_SAMPLES);
    simulation_close(&simulation, true);
}

/* They end at the last midnight, so that they are in one of its partitions, which are months. */
static void export_samples(const char *shape)
{
    int64_t *values = make_samples(shape);
    long long first = (wall_clock() / SECOND / 86400 * 86400 - SHAPE_SAMPLES) * 1000;

    for (int i = 0; i < SHAPE_SERIES; i++) {
        printf("{\"metric\": {\"__name__\": \"rising_c%d\"}, \"values\": [", i);
        for (int sample = 0; sample < SHAPE_SAMPLES; sample++)
            printf("%s%lld", sample ? "," : "", (long long)values[i * SHAPE_SAMPLES + sample]);
        printf("], \"timestamps\": [");
        for (int sample = 0; sample < SHAPE_SAMPLES; sample++)
            printf("%s%lld", sample ? "," : "", first + sample * 1000LL);
        printf("]}\n");
    }
}

int main(int argc, char **argv)
{
    if (argc == 10 && strcmp(argv[1], "fill") == 0)
        fill(argv[2], argv + 3);
    else if (argc == 3 && strcmp(argv[1], "host") == 0)
        fill_as_host(argv[2]);
    else if (argc == 4 && strcmp(argv[1], "bytes") == 0)
        measure_bytes(argv[2], argv[3]);
    else if (argc == 3 && strcmp(argv[1], "export") == 0)
        export_samples(argv[2]);
    else
        errx(2, "usage: see the top of tests/bench/history.c");
    return 0;
}
