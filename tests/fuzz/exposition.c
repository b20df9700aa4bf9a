/*
 * Reads any bytes as Prometheus's text. What is accepted must be fit to relay: no series twice, no
 * name of two kinds, no count below zero, and each histogram's buckets in order.
 */
#include "fuzz.h"

#include "common/format/input/input.h"
#include "format/buckets.h"
#include "snapshot/sort.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_distribution(const struct ctr_reading *reading)
{
    const struct ctr_distribution *distribution = reading->distribution;
    const struct ctr_bucket *buckets = distribution->buckets;
    size_t count = distribution->bucket_count;

    require(reading->value == ctr_distribution_count(distribution) && distribution->sum >= 0);
    for (size_t i = 0; i < count; i++)
        require(buckets[i].count > 0 && (!i || buckets[i].index > buckets[i - 1].index));
    require(!count || (ctr_bucket_of(distribution->min) == buckets[0].index &&
                       ctr_bucket_of(distribution->max) == buckets[count - 1].index));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ctr_snapshot snapshot = {0};
    struct ctr_error error;
    char *text = calloc(size + 1, 1);
    struct input input = {"-", memcpy(text, data, size), size, -1};

    exposition_format.recognise(&input);
    if (exposition_format.read(&input, &snapshot, &error))
        require(!snapshot.series_count && !strncmp(error.text, "line ", 5));
    free(text);
    ctr_snapshot_sort(&snapshot);
    ctr_each_series(series, &snapshot) {
        if (series > snapshot.series && !strcmp(series->name, series[-1].name))
            require(series->kind == series[-1].kind && ctr_series_compare(series - 1, series) < 0);
        require(series->kind == CTR_KIND_GAUGE || series->reading.value >= 0);
        if (ctr_has_distribution(series->kind))
            check_distribution(&series->reading);
    }
    ctr_snapshot_release(&snapshot);
    return 0;
}
