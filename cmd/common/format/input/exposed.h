/*
 * What the lines of Prometheus's text say, once they have been gathered, and the series that are
 * made of it. ctr-poll(1) says what each type becomes.
 */
#ifndef COMMON_FORMAT_INPUT_EXPOSED_H
#define COMMON_FORMAT_INPUT_EXPOSED_H

#include "common/format/input/exposition_line.h"
#include "common/format/input/name_table.h"
#include "snapshot/snapshot.h"

#include <string.h>

enum family_type { UNTYPED, COUNTER, GAUGE, HISTOGRAM, SUMMARY };

/* A name in the text. */
struct exposed_name {
    struct table_key key;

    /* What HELP and TYPE lines say of the family that has it. */
    enum family_type type;
    const char *help;
    struct exposed_metric *histogram;

    /* What the samples that have it are, once the first has come. */
    enum { PART_VALUE, PART_BUCKET, PART_SUM, PART_COUNT } part;
    struct exposed_metric *metric;
};

/* What becomes one name of ours. */
struct exposed_metric {
    const char *exposed; /* the name in the text */
    const struct exposed_name *family;
    enum ctr_kind kind;
    bool in_billionths; /* a counter's or a histogram's unit; a gauge's always is */
    bool has_loss;
    const char *name; /* ours; NULL until it has one */
    const char *help;
    struct name_table series;
};

struct exposed_bucket {
    ctr_value bound; /* in billionths */
    int64_t count;   /* of the observations up to that */
    struct exposed_bucket *next;
};

struct exposed_series {
    struct table_key key; /* has only the labels */
    struct exposed_metric *metric;
    struct exposed_bucket *buckets;
    ctr_value billionths; /* a histogram's sum */
    int64_t timestamp;    /* in nanoseconds, or 0 */
    bool has_value, is_finite;
};

struct exposed {
    LIST(struct exposed_metric *) metrics;
    LIST(struct exposed_series *) series;
    int64_t time; /* at which a gauge with no timestamp was set */
};

/* The series point into what was gathered, which must be in the snapshot's pool. */
void add_exposed_series(const struct exposed *exposed, struct ctr_origin *origin,
                        struct ctr_snapshot *snapshot);

/* The length of a name without a suffix, or 0 if it does not end in that. */
static inline size_t stem_length(const char *name, size_t length, const char *suffix)
{
    size_t cut = strlen(suffix);

    return length > cut && !memcmp(name + length - cut, suffix, cut) ? length - cut : 0;
}

static inline int64_t clamp_count(ctr_value count)
{
    if (count < 0)
        return 0;
    return count < INT64_MAX ? (int64_t)count : INT64_MAX;
}

#endif
