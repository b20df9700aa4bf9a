/* Orders a snapshot's series for Prometheus, and writes its text format, version 0.0.4. */
#include "common/format/prometheus.h"

#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "common/format/loss.h"
#include "common/format/prometheus/metric.h"
#include "snapshot/merge.h"

#include <string.h>

struct exposition {
    struct exposition_options options;
    const struct ctr_snapshot *to_warn_of; /* until its warnings are written, as comments */
    const struct metric *first, *next, *end;
};

static void add_health(struct ctr_snapshot *snapshot, const struct ctr_origin *origin,
                       enum ctr_kind kind, const char *name, const char *help, ctr_value value)
{
    struct ctr_series series = {
        .reading.value = value, .origin = origin, .name = name, .help = help, .kind = kind};

    must(ctr_snapshot_add_series(snapshot, &series));
}

static void add_health_of(struct ctr_snapshot *snapshot, const struct ctr_origin *origin)
{
    ctr_value unpublished = 0;

    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        unpublished += origin->unpublished[refusal];
    add_health(snapshot, origin, CTR_KIND_GAUGE, HEALTH_PREFIX "live_processes",
               "Processes of the program that are running", origin->live_processes);
    add_health(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "dead_processes",
               "Processes of the program that have ended without exit(), as by a signal",
               origin->dead_processes);
    add_health(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "unpublished_series",
               "Series that the program could not publish", unpublished);
    add_health(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "uncounted_series",
               "Series of the program for which countd had no room", origin->not_counted);
    add_health(snapshot, origin, CTR_KIND_COUNTER, HEALTH_PREFIX "lost_observations",
               "Observations and marks for which the program had no room", origin->lost);
}

/* Adds them at the end of a merged snapshot, zeros too, so that a first loss is an increase. */
static void add_health_series(struct ctr_snapshot *snapshot)
{
    struct ctr_origin countd = {.program = "countd", .uid = CTR_UNKNOWN};

    ctr_each_origin(origin, snapshot)
        add_health_of(snapshot, origin);
    add_health(snapshot, must(ctr_snapshot_add_origin(snapshot, &countd)), CTR_KIND_GAUGE,
               HEALTH_PREFIX "warnings", "Reasons why some number of this scrape may be too low",
               snapshot->loss_count);
}

struct exposition *prometheus_prepare(struct ctr_snapshot *snapshot,
                                      struct exposition_options options)
{
    struct exposition exposition = {options};

    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
    size_t counted = snapshot->series_count;

    if (options.health)
        add_health_series(snapshot);
    if (options.health && !options.protobuf && (snapshot->warnings || snapshot->loss_count))
        exposition.to_warn_of = snapshot;
    exposition.first = name_metrics(snapshot, counted, options.protobuf != NULL);
    exposition.next = exposition.first;
    exposition.end = exposition.first + snapshot->series_count;
    return must(ctr_pool_copy(&snapshot->pool, &exposition, sizeof(exposition)));
}

/* A comment, for whoever looks at a scrape. */
static void add_warning(struct text *text, const char *warning)
{
    text_add(text, "# warning: ");
    metric_add_text(text, warning, false);
    text_add_char(text, '\n');
}

static void add_heading(struct text *text, const struct metric *metric)
{
    enum ctr_kind kind = metric->series->kind;

    text_printf(text, "# HELP %s ", metric->family);
    metric_add_text(text, metric_help(metric), false);
    text_printf(text, "\n# TYPE %s %s\n", metric->family,
                ctr_has_distribution(kind) ? "histogram" : ctr_kind_name(kind));
}

/* A timer's nanoseconds become seconds. All nine decimals stay, since le is matched as text. */
static char *format_amount(char number[NUMBER_SIZE], ctr_value amount, enum ctr_kind kind)
{
    if (kind != CTR_KIND_TIMER)
        return format_value(number, amount);
    char *end = strchr(format_billionths(number, amount), '\0');
    char *point = strchr(number, '.');

    if (!point) {
        point = end++;
        *point = '.';
    }
    memset(end, '0', point + 10 - end);
    point[10] = '\0';
    return number;
}

/* le may be NULL. */
static void add_line(struct text *text, const struct metric *metric, const char *suffix,
                     const char *le, const char *value)
{
    text_add(text, metric->family);
    text_add(text, suffix);
    text_add_char(text, '{');
    text_add(text, metric->labels);
    if (le) {
        text_add(text, ",le=\"");
        text_add(text, le);
        text_add_char(text, '"');
    }
    text_add(text, "} ");
    text_add(text, value);
    text_add_char(text, '\n');
}

static void add_histogram(struct text *text, const struct metric *metric, unsigned buckets)
{
    const struct ctr_series *series = metric->series;
    const struct ctr_distribution *distribution = series->reading.distribution;
    /* A snapshot that was saved as text has the count alone. */
    bool has_buckets =
        distribution && ctr_distribution_count(distribution) == series->reading.value;
    char amount[NUMBER_SIZE], count[NUMBER_SIZE];

    for (struct boundary_walk walk = {series, buckets}; has_buckets && next_boundary(&walk);)
        add_line(text, metric, "_bucket", format_amount(amount, walk.above - 1, series->kind),
                 format_value(count, walk.count));
    format_value(count, series->reading.value);
    add_line(text, metric, "_bucket", "+Inf", count);
    if (has_buckets)
        add_line(text, metric, "_sum", NULL,
                 format_amount(amount, distribution->sum, series->kind));
    add_line(text, metric, "_count", NULL, count);
}

static void add_samples(struct text *text, const struct metric *metric, unsigned buckets)
{
    const struct ctr_series *series = metric->series;
    ctr_value value = series->reading.value;
    char number[NUMBER_SIZE];

    if (ctr_has_distribution(series->kind))
        add_histogram(text, metric, buckets);
    else if (series->is_derived && (value == CTR_VALUE_MAX || value == -CTR_VALUE_MAX))
        add_line(text, metric, "", NULL, value > 0 ? "+Inf" : "-Inf");
    else if (series->is_value)
        add_line(text, metric, "", NULL, format_billionths(number, value));
    else
        add_line(text, metric, "", NULL, format_value(number, value));
}

static void add_warnings(struct text *text, const struct ctr_snapshot *snapshot)
{
    struct text sentence = {0};

    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next)
        add_warning(text, each->text);
    ctr_each_loss(loss, snapshot) {
        text_clear(&sentence);
        text_add_loss(&sentence, loss);
        add_warning(text, sentence.data);
    }
    text_release(&sentence);
}

static bool starts_family(const struct exposition *exposition, const struct metric *metric)
{
    return metric == exposition->first || strcmp(metric->family, metric[-1].family) != 0;
}

bool prometheus_add_piece(struct text *text, struct exposition *exposition)
{
    const struct metric *metric = exposition->next;

    if (exposition->to_warn_of) {
        add_warnings(text, exposition->to_warn_of);
        exposition->to_warn_of = NULL;
        return true;
    }
    if (metric == exposition->end)
        return false;
    exposition->next++;
    if (exposition->options.protobuf) {
        while (exposition->next < exposition->end && !starts_family(exposition, exposition->next))
            exposition->next++;
        exposition->options.protobuf(text, metric, exposition->next - metric,
                                     exposition->options.buckets);
        return true;
    }
    if (starts_family(exposition, metric))
        add_heading(text, metric);
    add_samples(text, metric, exposition->options.buckets);
    return true;
}

void print_snapshot_prometheus(struct ctr_snapshot *snapshot, FILE *file)
{
    struct exposition *exposition = prometheus_prepare(snapshot, (struct exposition_options){0});
    struct text text = {0};

    while (prometheus_add_piece(&text, exposition))
        text_write(&text, file);
    text_release(&text);
}
