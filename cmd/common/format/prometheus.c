/* Writes a snapshot in Prometheus's text format. */
#include "common/format/prometheus.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "common/format/metric.h"
#include "format/buckets.h"
#include "snapshot/merge.h"

#include <stdlib.h>
#include <string.h>

struct exposition {
    const struct metric *first, *next, *end;
};

/* Boundaries are one less than powers of four. Buckets end there, so their counts are exact. */
struct powers {
    unsigned first, last;
};

static const struct powers histogram_powers = {0, 16}; /* 0 to 4,294,967,295 */
static const struct powers timer_powers = {4, 18};     /* 255 ns to 68.7 s */

struct exposition *prometheus_prepare(struct ctr_snapshot *snapshot)
{
    must_succeed(ctr_snapshot_merge(snapshot, CTR_BY_PROGRAM_AND_USER));
    const struct metric *metrics = name_metrics(snapshot);
    struct exposition exposition = {metrics, metrics, metrics + snapshot->series_count};

    return must(ctr_pool_copy(&snapshot->pool, &exposition, sizeof(exposition)));
}

static void add_heading(struct text *text, const struct metric *metric)
{
    const struct ctr_series *series = metric->series;
    bool has_help = series->help[strspn(series->help, " ")];

    text_printf(text, "# HELP %s ", metric->family);
    metric_add_text(text, has_help ? series->help : series->name, false);
    text_printf(text, "\n# TYPE %s %s\n", metric->family,
                ctr_has_distribution(series->kind) ? "histogram"
                : series->kind == CTR_KIND_COUNTER ? "counter"
                                                   : "gauge");
}

/* A timer's nanoseconds become seconds, with no rounding. */
static void add_amount(struct text *text, ctr_value amount, enum ctr_kind kind)
{
    if (kind != CTR_KIND_TIMER) {
        text_add_value(text, amount);
        return;
    }
    text_add(text, amount < 0 && amount > -SECOND ? "-" : "");
    text_add_value(text, amount / SECOND);
    text_printf(text, ".%09d", abs((int)(amount % SECOND)));
}

/* Leaves the braces open. */
static void start_line(struct text *text, const struct metric *metric, const char *suffix)
{
    text_add(text, metric->family);
    text_add(text, suffix);
    text_add_char(text, '{');
    text_add(text, metric->labels);
}

static void end_line(struct text *text, ctr_value value)
{
    text_add(text, "} ");
    text_add_value(text, value);
    text_add_char(text, '\n');
}

static void add_buckets(struct text *text, const struct metric *metric)
{
    enum ctr_kind kind = metric->series->kind;
    struct powers powers = kind == CTR_KIND_TIMER ? timer_powers : histogram_powers;
    const struct ctr_distribution *distribution = metric->series->reading.distribution;
    ctr_value count = 0;
    size_t next = 0;

    for (unsigned power = powers.first; power <= powers.last; power++) {
        int64_t boundary = (INT64_C(1) << 2 * power) - 1;

        while (next < distribution->bucket_count &&
               distribution->buckets[next].index <= ctr_bucket_of(boundary))
            count += distribution->buckets[next++].count;
        start_line(text, metric, "_bucket");
        text_add(text, ",le=\"");
        add_amount(text, boundary, kind);
        text_add_char(text, '"');
        end_line(text, count);
    }
}

static void add_histogram(struct text *text, const struct metric *metric)
{
    const struct ctr_reading *reading = &metric->series->reading;

    /* A snapshot that was saved as text has the count alone. */
    if (reading->distribution)
        add_buckets(text, metric);
    start_line(text, metric, "_bucket");
    text_add(text, ",le=\"+Inf\"");
    end_line(text, reading->value);
    if (reading->distribution) {
        start_line(text, metric, "_sum");
        text_add(text, "} ");
        add_amount(text, reading->distribution->sum, metric->series->kind);
        text_add_char(text, '\n');
    }
    start_line(text, metric, "_count");
    end_line(text, reading->value);
}

bool prometheus_add_piece(struct text *text, struct exposition *exposition)
{
    if (exposition->next == exposition->end)
        return false;
    const struct metric *metric = exposition->next++;

    if (metric == exposition->first || strcmp(metric->family, metric[-1].family) != 0)
        add_heading(text, metric);
    if (ctr_has_distribution(metric->series->kind)) {
        add_histogram(text, metric);
    } else {
        start_line(text, metric, "");
        text_add(text, "} ");
        text_add(text, (metric->series->is_value ? format_billionths : format_value)(
                           (char[NUMBER_SIZE]){0}, metric->series->reading.value));
        text_add_char(text, '\n');
    }
    return true;
}

void print_snapshot_prometheus(struct ctr_snapshot *snapshot, FILE *file)
{
    struct exposition *exposition = prometheus_prepare(snapshot);
    struct text text = {0};

    while (prometheus_add_piece(&text, exposition))
        text_write(&text, file);
    text_release(&text);
}
