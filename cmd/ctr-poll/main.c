/* ctr-poll: reads Prometheus's text again and again, and relays it as a program of its own. */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/options.h"
#include "common/format/input/input.h"
#include "common/relay/relay.h"
#include "ctr-poll/fetch.h"
#include "format/name.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char *program;
static int64_t interval = 5 * SECOND;
static struct ctr_words selectors;
static struct ctr_filter filter;
static struct poll_source source = {.timeout = 10 * SECOND};

static const struct command_option options[] = {
    {'P', "program", "NAME", "publish as this program", take_string, &program},
    {'i', "interval", "DURATION", "read this often (default 5s)", take_duration, &interval},
    {'s', "select", "SELECTOR", "keep only these series; repeatable", take_strings, &selectors},
    {0, "timeout", "DURATION", "give a reply this long (default 10s)", take_duration,
     &source.timeout},
    {0},
};

static const struct command command = {
    .usage = "-P NAME [OPTION...] URL\n"
             "-P NAME [OPTION...] FILE\n"
             "-P NAME [OPTION...] -- COMMAND [ARGUMENT...]",
    .summary = "Publish what a Prometheus exporter says, as the series of a program.",
    .options = options,
    .manual = "ctr-poll(1)",
};

static void parse_arguments(int argc, char **argv)
{
    struct ctr_error error;

    /* The option parser would take the --, which is all that tells a command from a file. */
    for (int i = 1; i < argc && !source.command; i++) {
        if (!strcmp(argv[i], "--")) {
            source.command = argv + i + 1;
            argv[i] = NULL;
            argc = i;
        }
    }
    char **operands = parse_options(&command, argc, argv);

    if (!program || !*program || strlen(program) > CTR_MAX_NAME)
        die("give the series a program's name, of %d bytes at most, with -P", CTR_MAX_NAME);
    if (source.command ? *operands || !*source.command : !*operands || operands[1])
        die("expected one URL, one file, or -- and a command; try --help");
    if (*operands && strstr(*operands, "://"))
        source.url = *operands;
    else
        source.path = *operands;
    for (size_t i = 0; i < selectors.count; i++)
        if (ctr_filter_select(&filter, selectors.items[i], &error))
            die("%s", error.text);
}

/* For the log, so without a URL's password or a command's arguments. To free. */
static char *name_source(void)
{
    if (source.command)
        return must(strdup(*source.command));
    assert(source.url || source.path);
    if (!source.url)
        return must(strdup(source.path));
    const char *host = strstr(source.url, "://") + strlen("://");
    const char *at = memrchr(host, '@', strcspn(host, "/"));

    return format_text("%.*s%s", (int)(host - source.url), source.url, at ? at + 1 : host);
}

/* All that decides which counts are read. To free. */
static char *identify_source(const char *name)
{
    struct text text = {0};

    text_add_escaped(&text, name, " ");
    for (char **word = source.command; word && *word; word++) {
        text_add_char(&text, ' ');
        text_add_escaped(&text, *word, " ");
    }
    for (size_t i = 0; i < selectors.count; i++) {
        text_add(&text, " -s ");
        text_add_escaped(&text, selectors.items[i], " ");
    }
    return text.data;
}

/* A number that was cut short would look like a restart, and the next reading like a burst. */
static int check_whole(const struct text *text, struct ctr_error *error)
{
    if (!text->length)
        return ctr_fail(error, ENODATA, "the reply is empty");
    size_t start = text->length;

    while (start && text->data[start - 1] != '\n' && text->data[start - 1] != '\r')
        start--;
    const char *last = text->data + start + strspn(text->data + start, " \t");

    if (*last && *last != '#')
        return ctr_fail(error, EINVAL, "the last line, '%.100s', has no newline: was it cut short?",
                        last);
    return 0;
}

static bool has_name(const struct ctr_snapshot *reading, const char *name)
{
    ctr_each_series(series, reading)
        if (!strcmp(series->name, name))
            return true;
    return false;
}

/* The source's own "up" gives way to ours, as it does in Prometheus. */
static void rename_up(struct ctr_snapshot *reading)
{
    const char *name = CTR_UP;

    while (has_name(reading, name))
        name = pool_printf(&reading->pool, "exported_%s", name);
    ctr_each_series(series, reading)
        if (!strcmp(series->name, CTR_UP))
            series->name = name;
}

static void keep_selected(struct ctr_snapshot *reading)
{
    size_t kept = 0;

    ctr_snapshot_filter(reading, &filter);
    ctr_each_loss(loss, reading)
        if (!*loss->name || ctr_filter_wants_name(&filter, loss->name))
            reading->losses[kept++] = *loss;
    reading->loss_count = kept;
}

/* A gauge from a file is no newer than the file. */
static void backdate_gauges(struct ctr_snapshot *reading, int64_t written)
{
    ctr_each_series(series, reading) {
        struct ctr_level *level = (struct ctr_level *)series->reading.level;

        if (level && written && level->set_at > written)
            level->set_at = written;
    }
}

static int read_source(struct poll_reply *reply, struct ctr_snapshot *reading,
                       struct ctr_error *error)
{
    int result = fetch(&source, reply, error);

    if (!result)
        result = check_whole(&reply->text, error);
    if (!result)
        result = exposition_format.read(
            &(struct input){"", reply->text.data, reply->text.length, -1}, reading, error);
    if (result)
        return result;
    keep_selected(reading);
    rename_up(reading);
    backdate_gauges(reading, reply->written);
    return 0;
}

static void add_up(struct ctr_snapshot *reading, bool is_up)
{
    struct ctr_series up = {
        .reading = {is_up * CTR_BILLION, .level = &(struct ctr_level){.set_at = wall_clock()}},
        .name = CTR_UP,
        .help = "1 if the source was read, and 0 if it could not be",
        .kind = CTR_KIND_GAUGE,
        .is_value = true,
    };

    if (!reading->origins)
        must(ctr_snapshot_add_origin(reading, &(struct ctr_origin){0}));
    up.origin = reading->origins;
    must(ctr_snapshot_add_series(reading, &up));
}

int main(int argc, char **argv)
{
    parse_arguments(argc, argv);
    source.stop = rounds_begin();
    /* If it were ignored, as a parent may leave it, a command's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    if (source.url)
        url_prepare(&source);
    char *name = name_source(), *identity = identify_source(name);
    struct relay *relay = relay_open((struct relay_settings){
        program, identity, .interval = interval, .timeout = source.timeout});
    struct poll_reply reply = {0};
    bool was_up = true;

    do {
        struct ctr_snapshot reading = {0};
        struct ctr_error error;
        int result = read_source(&reply, &reading, &error);

        if (result == -EINTR)
            break;
        if (result && was_up)
            warning("%s: %s", name, error.text);
        else if (!result && !was_up)
            warning("%s: up again", name);
        was_up = !result;
        add_up(&reading, was_up);
        relay_publish(relay, &reading, was_up);
    } while (rounds_wait(source.stop, interval));
    relay_close(relay);
    text_release(&reply.text);
    free(identity);
    free(name);
    return EXIT_SUCCESS;
}
