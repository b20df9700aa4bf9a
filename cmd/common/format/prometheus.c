/* Names a snapshot's series for Prometheus, and hands them in order to the writer of a format. */
#include "common/format/prometheus.h"

#include "common/base/memory.h"
#include "common/format/loss.h"
#include "common/format/prometheus/health.h"
#include "common/format/prometheus/text.h"
#include "snapshot/merge.h"

#include <string.h>

struct exposition {
    struct exposition_options options;
    const struct ctr_snapshot *to_warn_of; /* until its warnings are written, as comments */
    const struct metric *first, *next, *end;
};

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

static void add_warnings(struct text *text, const struct ctr_snapshot *snapshot)
{
    struct text sentence = {0};

    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next)
        prometheus_add_warning(text, each->text);
    ctr_each_loss(loss, snapshot) {
        text_clear(&sentence);
        text_add_loss(&sentence, loss);
        prometheus_add_warning(text, sentence.data);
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
        prometheus_add_heading(text, metric);
    prometheus_add_samples(text, metric, exposition->options.buckets);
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
