/* Gives Prometheus's metrics our names and units, and makes its histograms into ours. */
#include "common/format/input/exposed.h"

#include "common/base/text.h"
#include "format/buckets.h"
#include "format/name.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#define SPREAD_HELP "(spread evenly within the source's buckets)"

struct series_maker {
    const struct exposed *exposed;
    struct ctr_origin *origin;
    struct ctr_snapshot *snapshot;
    struct name_table names;             /* ours, that are taken */
    LIST(struct exposed_bucket) buckets; /* of the histogram that is being added */
    struct text text;
};

/* Gives a metric the name, if that can be one and no other has it. */
static bool try_name(struct series_maker *maker, struct exposed_metric *metric, const char *text)
{
    char name[CTR_MAX_NAME + 1];
    size_t taken = maker->names.count;

    if (!ctr_fold_name(name, NULL, text, NULL))
        return false;
    struct table_key *key = name_table_get(&maker->names, (struct table_key){name}, sizeof(*key),
                                           &maker->snapshot->pool);

    if (maker->names.count > taken)
        metric->name = key->name;
    return metric->name != NULL;
}

/* Names a counter or a histogram, and settles its unit. */
static void name_count(struct series_maker *maker, struct exposed_metric *metric)
{
    const char *exposed = metric->exposed, *ending = "";
    size_t length = strlen(exposed), stem;

    if (metric->kind == CTR_KIND_COUNTER && (stem = stem_length(exposed, length, "_total")))
        length = stem;
    if ((stem = stem_length(exposed, length, "_seconds"))) {
        if (metric->kind == CTR_KIND_COUNTER)
            ending = "_ns";
        else
            metric->kind = CTR_KIND_TIMER;
    } else if (metric->kind == CTR_KIND_COUNTER &&
               (stem = stem_length(exposed, length, "_seconds_sum"))) {
        ending = "_sum_ns";
    } else if (metric->in_billionths) {
        ending = "_billionths";
    }
    metric->in_billionths |= stem != 0;
    text_clear(&maker->text);
    text_add_bytes(&maker->text, exposed, stem ? stem : length);
    text_add(&maker->text, ending);
    if (try_name(maker, metric, maker->text.data))
        return;
    text_clear(&maker->text);
    text_printf(&maker->text, "%s%s", exposed, ending);
    try_name(maker, metric, maker->text.data);
}

static void describe_metric(struct series_maker *maker, struct exposed_metric *metric)
{
    const char *help = metric->family->help ? metric->family->help : "";

    metric->help = help;
    if (!ctr_has_distribution(metric->kind) && strlen(help) <= CTR_MAX_HELP)
        return;
    text_clear(&maker->text);
    text_add_bytes(&maker->text, help, ctr_fitting_length(help, CTR_MAX_HELP - sizeof SPREAD_HELP));
    if (ctr_has_distribution(metric->kind))
        text_add(&maker->text, *help ? " " SPREAD_HELP : SPREAD_HELP);
    metric->help = pool_strdup(&maker->snapshot->pool, maker->text.data);
}

/* Gauges go first, since they have no other name to fall back on. */
static void name_metrics(struct series_maker *maker)
{
    each_item(metric, maker->exposed->metrics)
        if (metric->kind == CTR_KIND_GAUGE)
            try_name(maker, metric, metric->exposed);
    each_item(metric, maker->exposed->metrics) {
        if (metric->kind != CTR_KIND_GAUGE)
            name_count(maker, metric);
        describe_metric(maker, metric);
    }
}

/* Fractions are dropped, so that the difference of two readings carries them over. */
static ctr_value in_unit(const struct exposed_metric *metric, ctr_value billionths)
{
    return metric->in_billionths ? billionths : billionths / CTR_BILLION;
}

/*
 * The observations of a source's wide bucket are spread evenly over our narrow ones, as
 * Prometheus's histogram_quantile() assumes them to lie. Where the nth goes depends on n alone. So
 * a count that rises never makes one of ours fall, and what was observed between any two readings
 * is evenly spread too.
 *
 * A wide bucket has PLACES evenly spaced places. Observation n takes the one whose number is n with
 * its bits reversed (van der Corput's sequence): the middle, a quarter, three quarters, and so on.
 */
#define PLACE_BITS 12
#define PLACES (1U << PLACE_BITS)

struct spread {
    struct ctr_distribution distribution; /* points into the buckets */
    struct ctr_bucket buckets[CTR_BUCKETS];
};

/* How many of the observations from 1 to count take a place before end, which is above 0. */
static int64_t count_before(int64_t count, unsigned end)
{
    uint64_t before = 0, residue = 0;

    if (end == PLACES)
        return count;
    /*
     * Each bit of end stands for a run of places: a half of them, a quarter, and so on. The run of
     * one in 2^n is taken by the numbers that have one residue modulo 2^n.
     */
    while (end) {
        unsigned n = __builtin_clz(end) - (31 - PLACE_BITS);

        before += ((uint64_t)count + (1U << n) - residue) >> n;
        residue |= 1U << (n - 1);
        end -= PLACES >> n;
    }
    return (int64_t)before - 1; /* for the number 0, which is no observation */
}

static void add_to_bucket(struct spread *spread, unsigned index, int64_t count)
{
    size_t *used = &spread->distribution.bucket_count;

    if (!*used || spread->buckets[*used - 1].index != index)
        spread->buckets[(*used)++] = (struct ctr_bucket){index};
    spread->buckets[*used - 1].count += count;
}

/* Adds observations from least to most, inclusive. No earlier call had a most above this least. */
static void spread_add(struct spread *spread, int64_t least, int64_t most, int64_t count)
{
    struct ctr_distribution *distribution = &spread->distribution;
    double places_per_unit = PLACES / ((double)(most - least) + 1);
    int64_t first_place = least + (most - least) / (2 * PLACES), placed = 0;

    assert(least >= 0 && least <= most);
    distribution->buckets = spread->buckets;
    for (unsigned bucket = ctr_bucket_of(first_place); placed < count; bucket++) {
        int64_t top = MIN(ctr_bucket_max(bucket), most);
        unsigned end = (unsigned)(((double)(top - least) + 1) * places_per_unit + 0.5);
        int64_t here = end ? count_before(count, end) - placed : 0;

        if (!here)
            continue;
        if (!distribution->bucket_count)
            distribution->min = MAX(ctr_bucket_min(bucket), least);
        distribution->max = top;
        add_to_bucket(spread, bucket, here);
        placed += here;
    }
}

static int compare_bounds(const void *left, const void *right)
{
    const struct exposed_bucket *a = left, *b = right;

    return (a->bound > b->bound) - (a->bound < b->bound);
}

static struct ctr_reading read_histogram(struct series_maker *maker,
                                         const struct exposed_series *series)
{
    struct spread spread;
    int64_t counted = 0, last_bound = -1;
    ctr_value likely_sum = 0;

    spread.distribution = (struct ctr_distribution){.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};
    maker->buckets.count = 0;
    for (const struct exposed_bucket *bucket = series->buckets; bucket; bucket = bucket->next)
        APPEND(&maker->buckets, *bucket);
    if (series->buckets)
        qsort(maker->buckets.items, maker->buckets.count, sizeof(*series->buckets), compare_bounds);
    each_pointer(bucket, maker->buckets) {
        int64_t bound = clamp_count(in_unit(series->metric, bucket->bound));
        int64_t least = last_bound < bound ? last_bound + 1 : bound;
        /* Counts may be out of step if the source was observing while it wrote them. */
        int64_t count = bucket->count > counted ? bucket->count - counted : 0;

        if (bound == CTR_UNKNOWN_SIZE) {
            spread_add(&spread, bound, bound, count);
            likely_sum += (ctr_value)count * least;
        } else {
            spread_add(&spread, least, bound, count);
            likely_sum += (ctr_value)count * (least + (bound - least) / 2);
            last_bound = bound;
        }
        counted += count;
    }
    /* A source that can observe negative numbers gives no sum. */
    if (!series->is_finite || series->billionths < 0)
        spread.distribution.sum = likely_sum;
    else if (counted)
        spread.distribution.sum = in_unit(series->metric, series->billionths);
    return (struct ctr_reading){
        counted, must(ctr_distribution_copy(&maker->snapshot->pool, &spread.distribution))};
}

static struct ctr_reading read_gauge(struct series_maker *maker,
                                     const struct exposed_series *series)
{
    struct ctr_level level = {.set_at =
                                  series->timestamp ? series->timestamp : maker->exposed->time};

    return (struct ctr_reading){
        series->billionths,
        .level = must(ctr_pool_copy(&maker->snapshot->pool, &level, sizeof(level)))};
}

static bool has_too_much_text(const char *const *labels)
{
    for (size_t i = 0; labels[i]; i++)
        if (i == 2 * CTR_MAX_LABELS || strlen(labels[i]) > CTR_MAX_LABEL)
            return true;
    return false;
}

static void refuse(struct series_maker *maker, struct exposed_metric *metric,
                   enum ctr_loss_cause cause)
{
    char folded[CTR_MAX_NAME + 1];
    struct ctr_loss loss = {cause, .origin = maker->origin, .name = metric->name, .count = 1};

    if (metric->has_loss)
        return;
    metric->has_loss = true;
    if (!metric->name && ctr_fold_name(folded, NULL, metric->exposed, NULL))
        loss.name = folded;
    else if (!metric->name)
        loss.cause = CTR_LOSS_LIMIT;
    must_succeed(ctr_snapshot_add_loss(maker->snapshot, &loss));
}

static void add_series(struct series_maker *maker, const struct exposed_series *exposed)
{
    struct ctr_snapshot *snapshot = maker->snapshot;
    struct exposed_metric *metric = exposed->metric;
    struct ctr_series series = {
        .origin = maker->origin,
        .name = metric->name,
        .labels = exposed->key.labels,
        .category = "",
        .title = metric->name,
        .help = metric->help,
        .kind = metric->kind,
        .is_value = metric->kind == CTR_KIND_GAUGE,
    };

    if (!metric->name || has_too_much_text(series.labels)) {
        refuse(maker, metric, metric->name ? CTR_LOSS_LIMIT : CTR_LOSS_CLASH);
        return;
    }
    if (ctr_has_distribution(series.kind)) {
        series.reading = read_histogram(maker, exposed);
    } else if (!exposed->is_finite) {
        return; /* NaN is how a source says that it has no number. */
    } else if (series.is_value) {
        series.reading = read_gauge(maker, exposed);
    } else if (exposed->billionths >= 0) {
        series.reading.value = in_unit(metric, exposed->billionths);
    } else {
        refuse(maker, metric, CTR_LOSS_INVALID);
        return;
    }
    snapshot->series = must(ctr_grow(snapshot->series, snapshot->series_count,
                                     &snapshot->series_capacity, sizeof(series)));
    snapshot->series[snapshot->series_count++] = series;
    maker->origin->series_count++;
}

void add_exposed_series(const struct exposed *exposed, struct ctr_origin *origin,
                        struct ctr_snapshot *snapshot)
{
    struct series_maker maker = {exposed, origin, snapshot};

    name_metrics(&maker);
    each_item(series, exposed->series)
        add_series(&maker, series);
    free(maker.buckets.items);
    text_release(&maker.text);
}
