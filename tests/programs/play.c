/* An instrumented program that takes its steps from the command line. See the table at the end. */
#include <libcounter.h>

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The series defined last: one of these is set. */
static struct current {
    struct ctr_counter *counter;
    struct ctr_gauge *gauge;
    struct ctr_histogram *histogram;
    struct ctr_timer *timer;
} current;

/* For the next definition. */
static const char *labels[64], *help;
static size_t label_count;

static sigset_t awaited;

static int64_t number(const char *text)
{
    char *end;
    int64_t value = strtoll(text, &end, 10);

    if (*end || end == text)
        errx(2, "not a number: %s", text);
    return value;
}

static void define(char **words)
{
    labels[label_count] = NULL;
    current = (struct current){0};
    if (!strcmp(words[0], "counter"))
        current.counter = ctr_counter_define(words[1], words[2], help, labels);
    else if (!strcmp(words[0], "gauge"))
        current.gauge = ctr_gauge_define(words[1], words[2], help, labels);
    else if (!strcmp(words[0], "histogram"))
        current.histogram = ctr_histogram_define(words[1], words[2], help, labels);
    else
        current.timer = ctr_timer_define(words[1], words[2], help, labels);
    label_count = 0;
    help = NULL;
}

static void update(const struct current *series, int64_t amount)
{
    if (series->counter)
        ctr_counter_add(series->counter, amount);
    else if (series->gauge)
        ctr_gauge_add(series->gauge, amount);
    else if (series->histogram)
        ctr_histogram_observe(series->histogram, amount);
    else
        ctr_timer_observe(series->timer, amount);
}

static void add(char **words)
{
    update(&current, number(words[1]));
}

static void set(char **words)
{
    ctr_gauge_set(current.gauge, number(words[1]));
}

static void label(char **words)
{
    labels[label_count++] = words[1];
    labels[label_count++] = words[2];
}

static void give_help(char **words)
{
    help = words[1];
}

static void program(char **words)
{
    ctr_set_program(words[1]);
}

static void mark(char **words)
{
    ctr_mark(words[1]);
}

static void rest(char **words)
{
    usleep(number(words[1]) * 1000);
}

static void span(char **words)
{
    struct ctr_span measured = ctr_timer_start(current.timer);

    rest(words);
    ctr_span_stop(&measured);
}

static void many(char **words)
{
    char title[32];

    for (int64_t i = 0, count = number(words[1]); i < count; i++) {
        snprintf(title, sizeof(title), "c%lld", (long long)i);
        ctr_counter_add(ctr_counter_define("many", title, "One of many", NULL), i);
    }
}

struct ticker {
    struct current series;
    char **words;
};

static void *keep_ticking(void *argument)
{
    const struct ticker *ticker = argument;

    for (;; rest(ticker->words))
        update(&ticker->series, number(ticker->words[2]));
    return NULL;
}

static void tick(char **words)
{
    static struct ticker tickers[16], *next = tickers;
    pthread_t thread;

    *next = (struct ticker){current, words};
    if (pthread_create(&thread, NULL, keep_ticking, next++))
        errx(2, "cannot start a thread");
}

/* Says so by a file in $PLAY_NOTICES, then waits: SIGUSR1 goes on, and SIGTERM exits. */
static void await(char **words)
{
    const char *directory = getenv("PLAY_NOTICES");
    char path[4096];
    int received;

    if (directory) {
        snprintf(path, sizeof(path), "%s/.waiting.%d", directory, getpid());
        close(creat(path, 0666));
    }
    if (sigwait(&awaited, &received) || received == SIGTERM)
        exit(0);
}

static void crash(char **words)
{
    raise(SIGKILL);
}

static const struct step {
    const char *name;
    int arguments;
    void (*take)(char **words);
} steps[] = {
    {"program", 1, program},  /* NAME */
    {"label", 2, label},      /* KEY VALUE */
    {"help", 1, give_help},   /* TEXT */
    {"counter", 2, define},   /* CATEGORY TITLE */
    {"gauge", 2, define},     /* CATEGORY TITLE */
    {"histogram", 2, define}, /* CATEGORY TITLE */
    {"timer", 2, define},     /* CATEGORY TITLE */
    {"add", 1, add},          /* AMOUNT */
    {"observe", 1, add},      /* VALUE */
    {"set", 1, set},          /* VALUE */
    {"span", 1, span},        /* MILLISECONDS */
    {"many", 1, many},        /* COUNT: many.c0 at 0, many.c1 at 1, and so on */
    {"mark", 1, mark},        /* TEXT */
    {"tick", 2, tick},        /* MILLISECONDS AMOUNT: again and again, from a thread */
    {"sleep", 1, rest},       /* MILLISECONDS */
    {"wait", 0, await},       {"crash", 0, crash}, {0},
};

int main(int argc, char **argv)
{
    sigaddset(&awaited, SIGUSR1);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    for (int i = 1; i < argc;) {
        const struct step *step = steps;

        while (step->name && strcmp(step->name, argv[i]) != 0)
            step++;
        if (!step->name || i + step->arguments >= argc)
            errx(2, "bad step: %s", argv[i]);
        step->take(argv + i);
        i += 1 + step->arguments;
    }
    return 0;
}
