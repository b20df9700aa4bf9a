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

enum play_kind { COUNTER, GAUGE, HISTOGRAM, TIMER, PROCESS_GAUGE, VALUE };

static const char *const kind_names[] = {"counter", "gauge",         "histogram",
                                         "timer",   "process-gauge", "value"};

/* The series that was defined or looked up last, and the family that was defined last. */
static struct current {
    enum play_kind kind;
    void *handle;
    struct ctr_family *family;
} current;

/* For the next definition: keys and values for a series, or keys alone for a family. */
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

static enum play_kind kind_named(const char *name)
{
    for (enum play_kind kind = COUNTER; kind <= VALUE; kind++)
        if (!strcmp(kind_names[kind], name))
            return kind;
    errx(2, "not a kind: %s", name);
}

/* Calls ctr_KIND_FUNCTION() for the current kind, and stores its result. */
#define BY_KIND(result, function, ...)                                                             \
    switch (current.kind) {                                                                        \
    case COUNTER:                                                                                  \
        (result) = ctr_counter_##function(__VA_ARGS__);                                            \
        break;                                                                                     \
    case GAUGE:                                                                                    \
        (result) = ctr_gauge_##function(__VA_ARGS__);                                              \
        break;                                                                                     \
    case HISTOGRAM:                                                                                \
        (result) = ctr_histogram_##function(__VA_ARGS__);                                          \
        break;                                                                                     \
    case TIMER:                                                                                    \
        (result) = ctr_timer_##function(__VA_ARGS__);                                              \
        break;                                                                                     \
    case PROCESS_GAUGE:                                                                            \
        (result) = ctr_process_gauge_##function(__VA_ARGS__);                                      \
        break;                                                                                     \
    case VALUE:                                                                                    \
        (result) = ctr_value_##function(__VA_ARGS__);                                              \
        break;                                                                                     \
    }

static void define(char **words)
{
    labels[label_count] = NULL;
    current.kind = kind_named(words[0]);
    BY_KIND(current.handle, define, words[1], words[2], help, labels)
    label_count = 0;
    help = NULL;
}

static void family(char **words)
{
    labels[label_count] = NULL;
    current.kind = kind_named(words[1]);
    BY_KIND(current.family, family_define, words[2], words[3], help, labels)
    label_count = 0;
    help = NULL;
}

static void key(char **words)
{
    labels[label_count++] = words[1];
}

static void limit(char **words)
{
    ctr_family_limit(current.family, number(words[1]));
}

static void with(char **words)
{
    const char *values[16] = {NULL};
    char *rest = words[1];

    for (size_t i = 0; rest && i < 16; i++)
        values[i] = strsep(&rest, ",");
    BY_KIND(current.handle, with, current.family, values)
}

static void update(const struct current *series, int64_t amount)
{
    if (series->kind == COUNTER)
        ctr_counter_add(series->handle, amount);
    else if (series->kind == GAUGE)
        ctr_gauge_add(series->handle, amount);
    else if (series->kind == HISTOGRAM)
        ctr_histogram_observe(series->handle, amount);
    else if (series->kind == TIMER)
        ctr_timer_observe(series->handle, amount);
    else if (series->kind == PROCESS_GAUGE)
        ctr_process_gauge_add(series->handle, amount);
    else
        ctr_value_set(series->handle, ctr_value_get(series->handle) + amount);
}

static void add(char **words)
{
    update(&current, number(words[1]));
}

static void repeat(char **words)
{
    int64_t amount = number(words[2]);

    for (int64_t left = number(words[1]); left > 0; left--)
        update(&current, amount);
}

static void set(char **words)
{
    if (current.kind == GAUGE)
        ctr_gauge_set(current.handle, number(words[1]));
    else if (current.kind == PROCESS_GAUGE)
        ctr_process_gauge_set(current.handle, number(words[1]));
    else if (strpbrk(words[1], ".en"))
        ctr_value_set_real(current.handle, strtod(words[1], NULL));
    else
        ctr_value_set(current.handle, number(words[1]));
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

static void directory(char **words)
{
    if (ctr_set_directory(words[1]))
        errx(2, "cannot move to %s", words[1]);
}

static void mark(char **words)
{
    ctr_mark(words[1]);
}

static void rest(char **words)
{
    usleep(number(words[1]) * 1000);
}

static void open_spans(char **words)
{
    for (int64_t i = number(words[1]); i > 0; i--) {
        struct ctr_span never_ended = ctr_timer_start(current.handle);

        (void)never_ended;
    }
}

static void span(char **words)
{
    struct ctr_span measured = ctr_timer_start(current.handle);

    rest(words);
    ctr_span_stop(&measured);
}

static void noted(char **words)
{
    struct ctr_span measured = ctr_timer_start(current.handle);

    rest(words);
    ctr_span_stop_noted(&measured, words[2]);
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
    const char *notices = getenv("PLAY_NOTICES");
    char path[4096];
    int received;

    if (notices) {
        snprintf(path, sizeof(path), "%s/.waiting.%d", notices, getpid());
        close(creat(path, 0666));
    }
    if (sigwait(&awaited, &received) || received == SIGTERM)
        exit(0);
}

static void crash(char **words)
{
    raise(SIGKILL);
}

/* The child takes the steps that remain. The parent waits for SIGTERM, and takes none. */
static void go_on_in_child(char **words)
{
    int received = 0;

    if (fork() == 0)
        return;
    while (received != SIGTERM)
        sigwait(&awaited, &received);
    exit(0);
}

static const struct step {
    const char *name;
    int arguments;
    void (*take)(char **words);
} steps[] = {
    {"program", 1, program},      /* NAME */
    {"directory", 1, directory},  /* PATH */
    {"label", 2, label},          /* KEY VALUE */
    {"help", 1, give_help},       /* TEXT */
    {"counter", 2, define},       /* CATEGORY TITLE */
    {"gauge", 2, define},         /* CATEGORY TITLE */
    {"histogram", 2, define},     /* CATEGORY TITLE */
    {"timer", 2, define},         /* CATEGORY TITLE */
    {"process-gauge", 2, define}, /* CATEGORY TITLE */
    {"value", 2, define},         /* CATEGORY TITLE */
    {"key", 1, key},              /* KEY: of the next family */
    {"family", 3, family},        /* KIND CATEGORY TITLE */
    {"limit", 1, limit},          /* COUNT: of that family's series */
    {"with", 1, with},            /* VALUE,...: looks up one of them */
    {"add", 1, add},              /* AMOUNT */
    {"observe", 1, add},          /* VALUE */
    {"repeat", 2, repeat},        /* COUNT AMOUNT: adds or observes it so often */
    {"set", 1, set},              /* VALUE */
    {"span", 1, span},            /* MILLISECONDS */
    {"open", 1, open_spans},      /* COUNT: spans that never end */
    {"noted", 2, noted},          /* MILLISECONDS TEXT */
    {"many", 1, many},            /* COUNT: many.c0 at 0, many.c1 at 1, and so on */
    {"mark", 1, mark},            /* TEXT */
    {"tick", 2, tick},            /* MILLISECONDS AMOUNT: again and again, from a thread */
    {"sleep", 1, rest},           /* MILLISECONDS */
    {"wait", 0, await},
    {"crash", 0, crash},
    {"fork", 0, go_on_in_child},
    {0},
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
