/* Maps series to Prometheus's names and labels, and keeps apart those that would become one. */
#include "common/format/prometheus/metric.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/users.h"
#include "common/format/names.h"
#include "format/buckets.h"
#include "format/name.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_SUFFIX "_value"
#define CLASH_PREFIX "exported_"

/* The series that Prometheus, or VictoriaMetrics, adds to each scrape. */
static const char *const scrapers_names[] = {
    "up",
    "scrape_body_size_bytes",
    "scrape_duration_seconds",
    "scrape_labels_limit",
    "scrape_response_size_bytes",
    "scrape_sample_limit",
    "scrape_samples_limit",
    "scrape_samples_post_metric_relabeling",
    "scrape_samples_scraped",
    "scrape_series_added",
    "scrape_series_current",
    "scrape_series_limit",
    "scrape_series_limit_samples_dropped",
    "scrape_timeout_seconds",
    NULL,
};

static const char *const reserved_keys[] = {"program", "user", "original", "le", "quantile", NULL};

struct metric_label {
    const char *key, *value;
};

struct metric_namer {
    struct ctr_pool *pool;
    struct text text; /* what is being built */
    LIST(struct metric_label) labels;
};

void metric_add_text(struct text *text, const char *string, bool quoted)
{
    for (size_t length; *string; string += length) {
        length = ctr_utf8_length(string);
        if (*string == '\n') {
            text_add(text, "\\n");
        } else if (!length || ctr_is_control(string)) {
            /* The format has no escape for these, and the output may reach a terminal. */
            text_printf(text, "\\\\x%02x", (unsigned char)*string);
            length = 1;
        } else {
            if (*string == '\\' || (quoted && *string == '"'))
                text_add_char(text, '\\');
            text_add_bytes(text, string, length);
        }
    }
}

bool metric_next_label(const char **labels, struct text *key, struct text *value)
{
    const char *at = strchr(*labels, '=');

    if (!at)
        return false;
    text_clear(key);
    text_add_bytes(key, *labels, at - *labels);
    text_clear(value);
    text_add(value, "");
    for (at += strlen("=\""); *at != '"'; at++) {
        bool escaped = *at == '\\';

        if (escaped)
            at++;
        text_add_char(value, escaped && *at == 'n' ? '\n' : *at);
    }
    *labels = at + (at[1] == ',' ? 2 : 1);
    return true;
}

const char *metric_help(const struct metric *metric)
{
    const char *help = metric->series->help;

    return help[strspn(help, " ")] ? help : metric->series->name;
}

/* Moves the text that was built to the pool. */
static const char *keep_text(struct metric_namer *namer)
{
    const char *kept = must(ctr_pool_copy(namer->pool, namer->text.data, namer->text.length + 1));

    text_clear(&namer->text);
    return kept;
}

static const char *keep_joined(struct metric_namer *namer, const char *first, const char *second)
{
    text_add(&namer->text, first);
    text_add(&namer->text, second);
    return keep_text(namer);
}

static void add_identifier(struct text *text, const char *name)
{
    if (!*name || (*name >= '0' && *name <= '9'))
        text_add_char(text, '_');
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
        if (*byte >= 0x80)
            text_printf(text, "x%02x", *byte);
        else if ((unsigned)((*byte | 0x20) - 'a') < 26 || (unsigned)(*byte - '0') < 10)
            text_add_char(text, (char)*byte);
        else
            text_add_char(text, '_');
    }
}

static bool ends_with(const struct text *text, const char *suffix)
{
    size_t length = strlen(suffix);

    return text->length >= length && !strcmp(text->data + text->length - length, suffix);
}

/* Only counters end in _total, and only a histogram's own lines in the other three. */
static const char *family_name(struct metric_namer *namer, const struct ctr_series *series)
{
    struct text *name = &namer->text;
    const char *suffix = "";

    add_identifier(name, series->name);
    if (series->kind == CTR_KIND_COUNTER)
        suffix = "_total";
    else if (series->kind == CTR_KIND_TIMER)
        suffix = "_seconds";
    else if (ends_with(name, "_total") || ends_with(name, "_count") || ends_with(name, "_sum") ||
             ends_with(name, "_bucket"))
        suffix = PLAIN_SUFFIX;
    if (*suffix && !ends_with(name, suffix))
        text_add(name, suffix);
    return keep_text(namer);
}

static bool is_among(const char *const *words, const char *word)
{
    for (; *words; words++)
        if (!strcmp(*words, word))
            return true;
    return false;
}

/* A classic histogram cannot clash with a scraper's series, since each of its own has a suffix. */
static bool name_is_taken(const struct metric *metric, bool native)
{
    if (starts_with(metric->family, HEALTH_PREFIX))
        return true;
    if (ctr_has_distribution(metric->series->kind) && !native)
        return false;
    return is_among(scrapers_names, metric->family);
}

static bool key_is_taken(const struct metric_namer *namer, const char *key)
{
    if (is_among(reserved_keys, key))
        return true;
    for (size_t i = 0; i < namer->labels.count; i++)
        if (!strcmp(key, namer->labels.items[i].key))
            return true;
    return starts_with(key, "__");
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct metric_label *)a)->key, ((const struct metric_label *)b)->key);
}

/* Sorted, and without empty ones, so that what Prometheus takes for the same reads the same. */
static void collect_labels(struct metric_namer *namer, const char *const *labels)
{
    namer->labels.count = 0;
    for (; *labels; labels += 2) {
        if (!*labels[1])
            continue;
        add_identifier(&namer->text, labels[0]);
        struct metric_label label = {keep_text(namer), labels[1]};

        while (key_is_taken(namer, label.key))
            label.key = keep_joined(namer, CLASH_PREFIX, label.key);
        APPEND(&namer->labels, label);
    }
    if (namer->labels.count > 1)
        qsort(namer->labels.items, namer->labels.count, sizeof(struct metric_label),
              compare_labels);
}

static void add_label(struct text *text, const char *key, const char *value)
{
    if (text->length)
        text_add_char(text, ',');
    text_add(text, key);
    text_add(text, "=\"");
    metric_add_text(text, value, true);
    text_add_char(text, '"');
}

static const char *label_text(struct metric_namer *namer, const struct ctr_series *series)
{
    collect_labels(namer, series->labels);
    add_label(&namer->text, "program", series->origin->program);
    if (series->origin->uid != CTR_UNKNOWN)
        add_label(&namer->text, "user", user_name(series->origin->uid));
    for (size_t i = 0; i < namer->labels.count; i++)
        add_label(&namer->text, namer->labels.items[i].key, namer->labels.items[i].value);
    return keep_text(namer);
}

static int compare_metrics(const void *left, const void *right)
{
    const struct metric *a = left, *b = right;
    int order = strcmp(a->family, b->family);

    return order ? order : strcmp(a->labels, b->labels);
}

/*
 * A gauge gives way to a histogram of its name, among sorted metrics; other clashes of type are
 * ruled out by the suffixes. Returns whether any did.
 */
static bool separate_types(struct metric_namer *namer, struct metric *metrics, size_t count)
{
    bool renamed = false;

    for (size_t first = 0, end; first < count; first = end) {
        const char *family = metrics[first].family;
        bool histogram = false;

        for (end = first; end < count && !strcmp(metrics[end].family, family); end++)
            histogram |= ctr_has_distribution(metrics[end].series->kind);
        for (size_t i = first; histogram && i < end; i++) {
            if (metrics[i].series->kind == CTR_KIND_GAUGE) {
                metrics[i].family = keep_joined(namer, family, PLAIN_SUFFIX);
                renamed = true;
            }
        }
    }
    return renamed;
}

/*
 * Adds a label that is unique: a user's merged series all differ in program, kind, name or labels.
 */
static void add_original(struct metric_namer *namer, struct metric *metric)
{
    struct text original = {0};

    text_add_escaped(&original, metric->series->origin->program, " ");
    text_printf(&original, " %s ", ctr_kind_name(metric->series->kind));
    text_add_name(&original, metric->series, (struct ctr_statistic){0});
    text_add(&namer->text, metric->labels);
    add_label(&namer->text, "original", original.data);
    metric->labels = keep_text(namer);
    text_release(&original);
}

/* Of two metrics that look the same, Prometheus would keep the first in silence. */
static void separate_lookalikes(struct metric_namer *namer, struct metric *metrics, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !compare_metrics(&metrics[first], &metrics[end]);)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            add_original(namer, &metrics[i]);
    }
}

struct metric *name_metrics(struct ctr_snapshot *snapshot, size_t first_health, bool native)
{
    struct metric_namer namer = {.pool = &snapshot->pool};
    size_t count = snapshot->series_count;
    struct metric *metrics = must(ctr_pool_alloc(namer.pool, (count + 1) * sizeof(*metrics)));

    for (size_t i = 0; i < count; i++) {
        metrics[i].series = &snapshot->series[i];
        metrics[i].family = family_name(&namer, metrics[i].series);
        if (i < first_health && name_is_taken(&metrics[i], native))
            metrics[i].family = keep_joined(&namer, CLASH_PREFIX, metrics[i].family);
        metrics[i].labels = label_text(&namer, metrics[i].series);
    }
    do
        qsort(metrics, count, sizeof(*metrics), compare_metrics);
    while (separate_types(&namer, metrics, count));
    separate_lookalikes(&namer, metrics, count);
    text_release(&namer.text);
    free(namer.labels.items);
    return metrics;
}

#define DEFAULT_PER_DOUBLING 4

/* One more than the first boundary, and than the last. A timer's are nanoseconds. */
#define HISTOGRAM_START 1
#define TIMER_START 256
#define END (INT64_C(1) << 42) /* 73 minutes */

static int64_t step_above(int64_t above, unsigned per_doubling)
{
    int64_t power_of_two = INT64_C(1) << (63 - __builtin_clzll(above));
    int64_t step = power_of_two / per_doubling;

    return above + (step ? step : 1);
}

bool next_boundary(struct boundary_walk *walk)
{
    const struct ctr_distribution *distribution = walk->series->reading.distribution;
    bool timer = walk->series->kind == CTR_KIND_TIMER;
    unsigned per_doubling = walk->per_doubling ? walk->per_doubling : DEFAULT_PER_DOUBLING;

    if (walk->above == END)
        return false;
    if (walk->above)
        walk->above = step_above(walk->above, per_doubling);
    else
        walk->above = timer ? TIMER_START : HISTOGRAM_START;
    unsigned bucket_above = ctr_bucket_of(walk->above);

    assert(ctr_bucket_min(bucket_above) == walk->above);
    while (walk->next_bucket < distribution->bucket_count &&
           distribution->buckets[walk->next_bucket].index < bucket_above) {
        walk->count += distribution->buckets[walk->next_bucket].count;
        walk->next_bucket++;
    }
    return true;
}
