/*
 * Calls every function of an earlier release and prints what each gives, so that the output on two
 * libraries can be compared. It is compiled with that release's headers.
 */
#include <libcounter-reader.h>
#include <libcounter.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define ADDS 100000

CTR_DEFINE_COUNTER(hits, "Cache", "Hits", "Counted inline, by threads of two processes");
CTR_DEFINE_GAUGE(queued, "Pool", "Queued", "Moved inline");

#define SHOW(expression) printf("%s: %" PRId64 "\n", #expression, (int64_t)(expression))

static void *count(void *unused)
{
    for (int i = 0; i < ADDS; i++) {
        CTR_INC(hits);
        CTR_DEC(queued);
    }
    return unused;
}

/* The inline update is compiled in, so this holds the library to the old layout of a handle. */
static void count_inline(void)
{
    pthread_t threads[THREADS];
    pid_t child = fork();

    if (child < 0)
        err(2, "cannot fork");
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, count, NULL))
            errx(2, "cannot start a thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
    SHOW(ctr_counter_get(CTR_HANDLE(hits)));
    SHOW(ctr_gauge_get(CTR_HANDLE(queued)));
}

static void count_at_run_time(void)
{
    const char *labels[] = {"method", "GET", "code", "200", NULL};
    struct ctr_counter *requests = ctr_counter_define("HTTP", "Requests", "Served", labels);
    struct ctr_gauge *size = ctr_gauge_define("Pool", "Size", NULL, NULL);
    struct ctr_histogram *body = ctr_histogram_define("HTTP", "Body Bytes", NULL, NULL);
    struct ctr_gauge *clash = ctr_gauge_define("Cache", "Hits", NULL, NULL);

    ctr_counter_add(requests, 17);
    ctr_counter_add(requests, -1);
    SHOW(ctr_counter_get(requests));
    ctr_gauge_set(size, 10);
    ctr_gauge_add(size, 5);
    ctr_gauge_sub(size, 3);
    SHOW(ctr_gauge_get(size));
    ctr_gauge_add(clash, 1);
    SHOW(ctr_gauge_get(clash));
    for (int value = -1; value < 1000; value++)
        ctr_histogram_observe(body, value);
    SHOW(ctr_histogram_get(body));
    ctr_mark("counted");
}

/* The caller makes room for a span, so a library whose span had grown would spoil what follows. */
static void time_spans(void)
{
    struct ctr_timer *parse = ctr_timer_define("Clang", "Parse", NULL, NULL);
    struct ctr_timer *failed = ctr_timer_define("Clang", "Failed", NULL, NULL);
    struct {
        struct ctr_span spans[3];
        int64_t after;
    } frame = {.after = 12345};

    for (int i = 0; i < 3; i++)
        frame.spans[i] = ctr_timer_start(parse);
    usleep(1000);
    SHOW(ctr_span_stop(&frame.spans[0]) > 500000);
    SHOW(ctr_span_stop(&frame.spans[0]));
    SHOW(ctr_span_stop_as(&frame.spans[1], failed) > 500000);
    ctr_span_cancel(&frame.spans[2]);
    ctr_timer_observe(parse, 2500);
    SHOW(ctr_timer_get(parse));
    SHOW(ctr_timer_get(failed));
    SHOW(frame.after);
}

#ifdef CTR_DEFINE_VALUE /* since 1.1.0 */
CTR_DEFINE_PROCESS_GAUGE(held, "Pool", "Held", "Moved inline");
CTR_DEFINE_COUNTER_FAMILY(routes, "HTTP", "Routes", "Looked up inline", "route");

static void count_in_families(void)
{
    const char *key[] = {"key", NULL}, *value[] = {"a", NULL};
    struct ctr_family *counters = ctr_counter_family_define("Each", "Counter", NULL, key);
    struct ctr_family *gauges = ctr_gauge_family_define("Each", "Gauge", NULL, key);
    struct ctr_family *histograms = ctr_histogram_family_define("Each", "Histogram", NULL, key);
    struct ctr_family *timers = ctr_timer_family_define("Each", "Timer", NULL, key);
    struct ctr_family *holdings = ctr_process_gauge_family_define("Each", "Held", NULL, key);
    struct ctr_family *values = ctr_value_family_define("Each", "Value", NULL, key);

    ctr_family_limit(counters, 1);
    ctr_counter_add(ctr_counter_with(counters, value), 2);
    ctr_counter_add(ctr_counter_with(counters, (const char *[]){"one too many", NULL}), 3);
    ctr_gauge_add(ctr_gauge_with(gauges, value), 4);
    ctr_histogram_observe(ctr_histogram_with(histograms, value), 5);
    ctr_timer_observe(ctr_timer_with(timers, value), 6);
    ctr_process_gauge_add(ctr_process_gauge_with(holdings, value), 7);
    ctr_value_set(ctr_value_with(values, value), 8);
    for (int i = 0; i < 100; i++)
        ctr_counter_add(CTR_WITH(routes, i % 4 ? "/" : "/login"), 1);
    SHOW(ctr_counter_get(CTR_WITH(routes, "/login")));
}

static void use_later_functions(void)
{
    struct ctr_process_gauge *open = ctr_process_gauge_define("HTTP", "Open", NULL, NULL);
    struct ctr_value *load = ctr_value_define("Pool", "Load", NULL, NULL);
    struct ctr_span span = ctr_timer_start(ctr_timer_define("HTTP", "Time", NULL, NULL));
    struct ctr_reader *reader;
    double real = 0;

    count_in_families();
    CTR_ADD(held, 3);
    CTR_DEC(held);
    SHOW(ctr_process_gauge_get(CTR_HANDLE(held)));
    ctr_process_gauge_set(open, 10);
    ctr_process_gauge_add(open, 5);
    ctr_process_gauge_sub(open, 3);
    SHOW(ctr_process_gauge_get(open));
    ctr_value_set_real(load, 2.25);
    SHOW(ctr_value_get(load));
    SHOW(100 * ctr_value_get_real(load));
    SHOW(ctr_span_stop_noted(&span, "a note") >= 0);
    SHOW(ctr_set_directory("/too/late"));

    if (ctr_reader_open_pid(getpid(), &reader))
        errx(2, "cannot read this process");
    SHOW(ctr_reader_get_real(reader, "pool.load", &real));
    SHOW(100 * real);
    for (size_t i = 0; ctr_reader_series(reader, i); i++) {
        SHOW(ctr_series_get_real(ctr_reader_series(reader, i), NULL, &real));
        SHOW(100 * real);
        SHOW(ctr_series_set_at(ctr_reader_series(reader, i)) > 0);
    }
    ctr_reader_close(reader);
}
#endif

static void show_series(const struct ctr_series *series)
{
    int64_t value = 0;
    int result = ctr_series_get(series, NULL, &value);

    printf("%s %s '%s' kind %d, state %d, own %d: %d %" PRId64, ctr_series_program(series),
           ctr_series_name(series), ctr_series_help(series), ctr_series_kind(series),
           ctr_series_state(series), ctr_series_pid(series) == getpid(), result, value);
    for (const char *const *word = ctr_series_labels(series); *word; word++)
        printf(" %s", *word);
    putchar('\n');
}

static void show_reading(const struct ctr_reader *reader)
{
    static const char *const selectors[] = {"cache.hits",
                                            "http.requests{code=200}",
                                            "http.body_bytes:p99",
                                            "clang.parse:last",
                                            "cache.hits:p99",
                                            "no.such",
                                            "bad{",
                                            NULL};

    for (size_t i = 0; ctr_reader_series(reader, i); i++)
        show_series(ctr_reader_series(reader, i));
    for (const char *const *selector = selectors; *selector; selector++) {
        int64_t value = 0;
        int result = ctr_reader_get(reader, *selector, &value);

        printf("%s: %d %" PRId64 "\n", *selector, result, value);
    }
}

static void read_back(void)
{
    struct ctr_reader *reader = NULL;

    SHOW(ctr_reader_open("missing", &reader));
    if (ctr_reader_open_pid(getpid(), &reader))
        errx(2, "cannot read this process");
    show_reading(reader);
    CTR_ADD(hits, 5);
    SHOW(ctr_reader_refresh(reader));
    show_reading(reader);
    SHOW(ctr_reader_recover(&reader));
    ctr_reader_close(reader);
    ctr_reader_close(NULL);
}

int main(int argc, char **argv)
{
    struct ctr_reader *reader;

    if (argc != 2)
        errx(2, "usage: every-function ARENAS");
    SHOW(ctr_set_program("every"));
    count_inline();
    count_at_run_time();
    time_spans();
#ifdef CTR_DEFINE_VALUE
    use_later_functions();
#endif
    read_back();

    SHOW(ctr_detach());
    CTR_INC(hits);
    SHOW(ctr_counter_get(CTR_HANDLE(hits)));

    if (ctr_reader_open(argv[1], &reader))
        errx(2, "cannot read %s", argv[1]);
    show_reading(reader);
    ctr_reader_close(reader);
#ifdef CTR_DEFINE_VALUE
    SHOW(ctr_settle(0));
#endif
    return 0;
}
