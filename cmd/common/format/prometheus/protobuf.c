/*
 * Writes Prometheus's protobuf format, io.prometheus.client, which alone carries native histograms.
 * Its messages need only four kinds of field, which is less code than a library's generated structs
 * would take to fill.
 */
#include "common/format/prometheus/protobuf.h"

#include "common/base/clock.h"
#include "format/buckets.h"

#include <assert.h>
#include <endian.h>
#include <math.h>
#include <string.h>

/* The numbers of each message's fields, and the values of MetricType. */
enum { FAMILY_NAME = 1, FAMILY_HELP, FAMILY_TYPE, FAMILY_METRIC };
enum { METRIC_LABEL = 1, METRIC_GAUGE, METRIC_COUNTER, METRIC_HISTOGRAM = 7 };
enum { LABEL_NAME = 1, LABEL_VALUE };
enum { NUMBER_VALUE = 1 }; /* in a Gauge and in a Counter */
enum {
    HISTOGRAM_COUNT = 1,
    HISTOGRAM_SUM,
    HISTOGRAM_BUCKET,
    HISTOGRAM_SCHEMA = 5,
    HISTOGRAM_ZERO_THRESHOLD,
    HISTOGRAM_ZERO_COUNT,
    HISTOGRAM_POSITIVE_SPAN = 12,
    HISTOGRAM_POSITIVE_DELTA,
};
enum { BUCKET_CUMULATIVE_COUNT = 1, BUCKET_UPPER_BOUND };
enum { SPAN_OFFSET = 1, SPAN_LENGTH };
enum { TYPE_COUNTER, TYPE_GAUGE, TYPE_HISTOGRAM = 4 };

/*
 * Native bucket i ends at 2^(i / 2^SCHEMA), so each is 2.2% wide. Ours are at least 3.1% wide, so
 * each has a native one to itself: that which holds its middle. Since the choice never changes, no
 * native count ever falls, which Prometheus would take for a reset.
 */
#define SCHEMA 5

/* It is above 0 because Prometheus would otherwise take an empty histogram for a classic one. */
#define ZERO_THRESHOLD 0x1p-128

#define MAX_VARINT 10

enum wire_type { WIRE_VARINT, WIRE_64_BITS, WIRE_WITH_LENGTH };

/* Seven bits to a byte, the lowest first; the top bit says that more follow. Returns the size. */
static size_t encode_varint(char encoded[MAX_VARINT], uint64_t value)
{
    size_t size = 0;

    for (; value > 0x7f; value >>= 7)
        encoded[size++] = (char)(value | 0x80);
    encoded[size] = (char)value;
    return size + 1;
}

static void add_varint(struct text *bytes, uint64_t value)
{
    char encoded[MAX_VARINT];

    text_add_bytes(bytes, encoded, encode_varint(encoded, value));
}

/* A field is a varint of its number and type, and then its value. */
static void add_tag(struct text *bytes, unsigned field, enum wire_type type)
{
    add_varint(bytes, field << 3 | type);
}

static void wire_add_unsigned(struct text *bytes, unsigned field, uint64_t value)
{
    add_tag(bytes, field, WIRE_VARINT);
    add_varint(bytes, value);
}

/* 0, -1, 1, -2 and so on become 0, 1, 2, 3. */
static void wire_add_signed(struct text *bytes, unsigned field, int64_t value)
{
    uint64_t doubled = (uint64_t)value << 1;

    wire_add_unsigned(bytes, field, value < 0 ? ~doubled : doubled);
}

static void wire_add_double(struct text *bytes, unsigned field, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    bits = htole64(bits);
    add_tag(bytes, field, WIRE_64_BITS);
    text_add_bytes(bytes, (const char *)&bits, sizeof(bits));
}

/*
 * A message is what is added between these two. wire_begin() returns the start to give to
 * wire_end(). With field 0 the message is no field, and has only its length before it.
 */
static size_t wire_begin(struct text *bytes, unsigned field)
{
    if (field)
        add_tag(bytes, field, WIRE_WITH_LENGTH);
    return bytes->length;
}

/* The length goes before the message, but its own size is known only now. */
static void wire_end(struct text *bytes, size_t start)
{
    char encoded[MAX_VARINT];
    size_t length = bytes->length - start;
    size_t size = encode_varint(encoded, length);

    text_add_bytes(bytes, encoded, size);
    memmove(bytes->data + start + size, bytes->data + start, length);
    memcpy(bytes->data + start, encoded, size);
}

static void wire_add_string(struct text *bytes, unsigned field, const char *string)
{
    size_t start = wire_begin(bytes, field);

    text_add(bytes, string);
    wire_end(bytes, start);
}

/* A timer's nanoseconds become seconds. */
static double in_base_unit(const struct ctr_series *series, double amount)
{
    return series->kind == CTR_KIND_TIMER ? amount / SECOND : amount;
}

static int native_index(const struct ctr_series *series, size_t position)
{
    unsigned bucket = series->reading.distribution->buckets[position].index;
    double middle = ((double)ctr_bucket_min(bucket) + (double)ctr_bucket_max(bucket)) / 2;

    return (int)ceil(log2(in_base_unit(series, middle)) * (1 << SCHEMA));
}

/* A span is a run of neighbouring native buckets. Its offset counts from the end of the last. */
static void add_spans(struct text *bytes, const struct ctr_series *series, size_t first)
{
    size_t count = series->reading.distribution->bucket_count;
    int last_end = 0;

    for (size_t position = first; position < count;) {
        int start = native_index(series, position);
        int length = 1;

        while (position + length < count &&
               native_index(series, position + length) == start + length)
            length++;
        size_t span = wire_begin(bytes, HISTOGRAM_POSITIVE_SPAN);

        assert(position == first || start > last_end);
        wire_add_signed(bytes, SPAN_OFFSET, start - last_end);
        wire_add_unsigned(bytes, SPAN_LENGTH, length);
        wire_end(bytes, span);
        last_end = start + length;
        position += length;
    }
}

static void add_native_buckets(struct text *bytes, const struct ctr_series *series)
{
    const struct ctr_distribution *distribution = series->reading.distribution;
    const struct ctr_bucket *buckets = distribution->buckets;
    bool has_zeros = distribution->bucket_count && buckets[0].index == 0;
    size_t first = has_zeros ? 1 : 0;
    int64_t previous = 0;

    wire_add_signed(bytes, HISTOGRAM_SCHEMA, SCHEMA);
    wire_add_double(bytes, HISTOGRAM_ZERO_THRESHOLD, ZERO_THRESHOLD);
    wire_add_unsigned(bytes, HISTOGRAM_ZERO_COUNT, has_zeros ? buckets[0].count : 0);
    add_spans(bytes, series, first);
    for (size_t i = first; i < distribution->bucket_count; i++) {
        wire_add_signed(bytes, HISTOGRAM_POSITIVE_DELTA, buckets[i].count - previous);
        previous = buckets[i].count;
    }
}

static void add_histogram(struct text *bytes, const struct ctr_series *series, unsigned buckets)
{
    const struct ctr_distribution *distribution = series->reading.distribution;
    size_t histogram = wire_begin(bytes, METRIC_HISTOGRAM);

    /* Prometheus fails the whole scrape unless this is the sum of the buckets. */
    wire_add_unsigned(bytes, HISTOGRAM_COUNT, (uint64_t)ctr_distribution_count(distribution));
    wire_add_double(bytes, HISTOGRAM_SUM, in_base_unit(series, (double)distribution->sum));
    for (struct boundary_walk walk = {series, buckets}; next_boundary(&walk);) {
        size_t bucket = wire_begin(bytes, HISTOGRAM_BUCKET);

        wire_add_unsigned(bytes, BUCKET_CUMULATIVE_COUNT, (uint64_t)walk.count);
        wire_add_double(bytes, BUCKET_UPPER_BOUND, in_base_unit(series, (double)(walk.above - 1)));
        wire_end(bytes, bucket);
    }
    add_native_buckets(bytes, series);
    wire_end(bytes, histogram);
}

static void add_number(struct text *bytes, const struct ctr_series *series)
{
    long double value = series->reading.value;
    size_t number =
        wire_begin(bytes, series->kind == CTR_KIND_GAUGE ? METRIC_GAUGE : METRIC_COUNTER);

    wire_add_double(bytes, NUMBER_VALUE, (double)(series->is_value ? value / CTR_BILLION : value));
    wire_end(bytes, number);
}

static void add_metric(struct text *bytes, const struct metric *metric, unsigned buckets)
{
    size_t start = wire_begin(bytes, FAMILY_METRIC);
    struct text key = {0}, value = {0};

    for (const char *rest = metric->labels; metric_next_label(&rest, &key, &value);) {
        size_t label = wire_begin(bytes, METRIC_LABEL);

        wire_add_string(bytes, LABEL_NAME, key.data);
        wire_add_string(bytes, LABEL_VALUE, value.data);
        wire_end(bytes, label);
    }
    if (ctr_has_distribution(metric->series->kind))
        add_histogram(bytes, metric->series, buckets);
    else
        add_number(bytes, metric->series);
    wire_end(bytes, start);
    text_release(&key);
    text_release(&value);
}

void protobuf_add_family(struct text *bytes, const struct metric *metrics, size_t count,
                         unsigned buckets)
{
    static const unsigned types[] = {
        [CTR_KIND_COUNTER] = TYPE_COUNTER,
        [CTR_KIND_GAUGE] = TYPE_GAUGE,
        [CTR_KIND_HISTOGRAM] = TYPE_HISTOGRAM,
        [CTR_KIND_TIMER] = TYPE_HISTOGRAM,
    };
    size_t family = wire_begin(bytes, 0);

    wire_add_string(bytes, FAMILY_NAME, metrics->family);
    wire_add_string(bytes, FAMILY_HELP, metric_help(metrics));
    wire_add_unsigned(bytes, FAMILY_TYPE, types[metrics->series->kind]);
    for (size_t i = 0; i < count; i++)
        add_metric(bytes, &metrics[i], buckets);
    wire_end(bytes, family);
}
