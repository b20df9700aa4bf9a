/*
 * Reads Prometheus's text format and OpenMetrics.
 *
 * The lines are gathered first, and only then named and added to the snapshot: a histogram's lines
 * may come in any order, and a counter keeps its _total if a later line has the name without it.
 */
#include "common/base/clock.h"
#include "common/format/input/exposed.h"
#include "common/format/input/lines.h"
#include "format/name.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#define PROGRAM "metrics"

static const struct {
    const char *word;
    enum family_type type;
} type_words[] = {
    {"counter", COUNTER}, {"gauge", GAUGE},     {"histogram", HISTOGRAM},
    {"summary", SUMMARY}, {"untyped", UNTYPED}, {"unknown", UNTYPED},
    {"info", GAUGE},      {"stateset", GAUGE},  {"gaugehistogram", GAUGE},
};

struct exposition_reader {
    struct exposed exposed;
    struct name_table names;
    struct ctr_pool *pool; /* the snapshot's */
    struct exposition_line line;
    struct text text;
};

/* The family that has been described under this name less a suffix, or NULL. */
static struct exposed_name *family_before(struct exposition_reader *reader, const char *name,
                                          const char *suffix)
{
    size_t length = stem_length(name, strlen(name), suffix);

    if (!length)
        return NULL;
    text_clear(&reader->text);
    text_add_bytes(&reader->text, name, length);
    struct exposed_name *family =
        name_table_find(&reader->names, (struct table_key){reader->text.data});

    return family && (family->type || family->help) ? family : NULL;
}

static struct exposed_name *name_of(struct exposition_reader *reader, const char *name)
{
    return name_table_get(&reader->names, (struct table_key){name}, sizeof(struct exposed_name),
                          reader->pool);
}

static struct exposed_metric *add_metric(struct exposition_reader *reader, const char *exposed,
                                         const struct exposed_name *family, enum ctr_kind kind)
{
    struct exposed_metric draft = {exposed, family, kind};
    struct exposed_metric *metric = must(ctr_pool_copy(reader->pool, &draft, sizeof(draft)));

    APPEND(&reader->exposed.metrics, metric);
    return metric;
}

/* Works out what the lines with a name are, when the first of them comes. */
static void cast_role(struct exposition_reader *reader, struct exposed_name *role)
{
    static const char *const parts[] = {
        [PART_BUCKET] = "_bucket", [PART_SUM] = "_sum", [PART_COUNT] = "_count"};
    const char *name = role->key.name;
    struct exposed_name *family;

    for (unsigned part = PART_BUCKET; part <= PART_COUNT; part++) {
        family = family_before(reader, name, parts[part]);
        if (family && family->type == HISTOGRAM) {
            if (!family->histogram)
                family->histogram =
                    add_metric(reader, family->key.name, family, CTR_KIND_HISTOGRAM);
            role->part = part;
            role->metric = family->histogram;
            return;
        }
        if (family && family->type == SUMMARY) {
            role->metric = add_metric(reader, name, family, CTR_KIND_COUNTER);
            return;
        }
    }
    /* OpenMetrics describes a counter, or an info, under its name without the suffix. */
    family = role;
    if (!role->type && !role->help)
        family = family_before(reader, name, "_total");
    if (!family)
        family = family_before(reader, name, "_info");
    if (!family)
        family = role;
    bool is_counter = family->type == COUNTER ||
                      (family->type == UNTYPED && stem_length(name, strlen(name), "_total"));

    role->metric = add_metric(reader, name, family, is_counter ? CTR_KIND_COUNTER : CTR_KIND_GAUGE);
}

/* A histogram's count is what its bucket for +Inf has, so both are kept as that. */
static int take_bucket(struct exposition_reader *reader, struct exposed_series *series,
                       const char *le, struct ctr_error *error)
{
    struct exposed_number bound, count = reader->line.value;

    if (!le)
        return ctr_fail(error, EINVAL, "a histogram's bucket has no label le");
    if (exposed_number_parse(le, &bound, error))
        return -EINVAL;
    if (bound.is_nan || !count.is_finite || count.billionths < 0)
        return ctr_fail(error, EINVAL, "no bucket can have this bound and count");
    struct exposed_bucket bucket = {bound.billionths, clamp_count(count.billionths / CTR_BILLION),
                                    series->buckets};

    series->buckets = must(ctr_pool_copy(reader->pool, &bucket, sizeof(bucket)));
    /* Our histograms are of whole numbers, which would put all that is below 1 together. */
    if (bucket.bound > 0 && bucket.bound < CTR_BILLION)
        series->metric->in_billionths = true;
    return 0;
}

static int take_sample(struct exposition_reader *reader, struct ctr_error *error)
{
    struct exposition_line *line = &reader->line;
    struct exposed_name *role = name_of(reader, line->name);

    if (!role->metric)
        cast_role(reader, role);
    const char *le = role->part == PART_BUCKET ? exposition_line_take_label(line, "le") : "+Inf";
    struct table_key key = {"", line->labels.items};
    struct exposed_series *series =
        name_table_get(&role->metric->series, key, sizeof(*series), reader->pool);

    if (!series->metric) {
        if (reader->exposed.series.count == CTR_MAX_SERIES)
            return ctr_fail(error, EFBIG, "more than %d series", CTR_MAX_SERIES);
        series->metric = role->metric;
        APPEND(&reader->exposed.series, series);
    }
    if (role->part == PART_BUCKET || role->part == PART_COUNT)
        return take_bucket(reader, series, le, error);
    int64_t timestamp =
        clamp_count(line->is_open_metrics ? line->timestamp : line->timestamp / 1000);

    /* OpenMetrics may give a series at several times, the latest last. */
    if (series->has_value && timestamp <= series->timestamp &&
        line->value.billionths != series->billionths)
        return ctr_fail(error, EINVAL, "%.100s has these labels twice, with two values",
                        line->name);
    series->has_value = true;
    series->is_finite = line->value.is_finite;
    series->billionths = line->value.billionths;
    series->timestamp = timestamp;
    return 0;
}

static int take_line(struct exposition_reader *reader, char *text, struct ctr_error *error)
{
    struct exposition_line *line = &reader->line;
    int result = exposition_line_parse(line, text, error);

    if (result || line->type == LINE_COMMENT)
        return result;
    if (line->type == LINE_SAMPLE)
        return take_sample(reader, error);
    struct exposed_name *family = name_of(reader, line->name);

    if (line->type == LINE_HELP) {
        family->help = must((void *)ctr_pool_text(reader->pool, line->text));
        return 0;
    }
    for (size_t i = 0; i < LENGTH(type_words); i++) {
        if (!strcasecmp(line->text, type_words[i].word)) {
            family->type = type_words[i].type;
            return 0;
        }
    }
    return ctr_fail(error, EINVAL, "'%.100s' is not a type such as counter or gauge", line->text);
}

static bool ends_as_open_metrics(const struct input *input)
{
    size_t length = input->size;

    while (length && strchr(" \t\r\n", input->bytes[length - 1]))
        length--;
    return stem_length(input->bytes, length, "# EOF");
}

static int read_exposition(const struct input *input, struct ctr_snapshot *snapshot,
                           struct ctr_error *error)
{
    int64_t written = input_time(input);
    struct exposition_reader reader = {
        .exposed.time = written ? written : wall_clock(),
        .pool = &snapshot->pool,
        .line.is_open_metrics = ends_as_open_metrics(input),
    };
    struct ctr_origin origin = {
        .path = input->path, .source = "prometheus", .program = PROGRAM, .uid = CTR_UNKNOWN};
    struct lines lines;
    int result = lines_open(&lines, input, error);

    if (result)
        return result;
    for (char *text; !result && (text = lines_next(&lines));)
        result = take_line(&reader, text, error);
    if (result) {
        error_at_line(error, lines.number, NULL);
    } else {
        snapshot->time = MAX(snapshot->time, written);
        add_exposed_series(&reader.exposed, must(ctr_snapshot_add_origin(snapshot, &origin)),
                           snapshot);
    }
    free(reader.exposed.metrics.items);
    free(reader.exposed.series.items);
    free(reader.line.labels.items);
    text_release(&reader.text);
    lines_close(&lines);
    return result;
}

/* It has a HELP or a TYPE line, or else its first line that is no comment is a sample. */
static bool recognise_exposition(const struct input *input)
{
    struct exposition_line line = {0};
    struct ctr_error ignored;
    struct lines lines;
    bool found = false, is_first = true;

    if (lines_open(&lines, input, &ignored))
        return false;
    for (char *text; !found && (text = lines_next(&lines));) {
        bool is_comment = *text == '#';

        if (is_comment || is_first)
            found = !exposition_line_parse(&line, text, &ignored) && line.type != LINE_COMMENT;
        is_first &= is_comment;
    }
    free(line.labels.items);
    lines_close(&lines);
    return found;
}

const struct input_format exposition_format = {recognise_exposition, read_exposition};
