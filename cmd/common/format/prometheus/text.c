/* Writes metrics as lines of text. */
#include "common/format/prometheus/text.h"

#include "common/base/numbers.h"
#include "common/format/prometheus/boundaries.h"

#include <string.h>

void prometheus_add_warning(struct text *text, const char *warning)
{
    text_add(text, "# warning: ");
    metric_add_text(text, warning, false);
    text_add_char(text, '\n');
}

void prometheus_add_heading(struct text *text, const struct metric *metric)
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

void prometheus_add_samples(struct text *text, const struct metric *metric, unsigned buckets)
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
