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

/* What the lines with one name are. */
struct exposed_role {
    struct table_key key;
    enum { ROLE_VALUE, ROLE_BUCKET, ROLE_SUM, ROLE_COUNT } part;
    struct exposed_metric *metric;
};

struct exposition_reader {
    struct exposed exposed;
    struct name_table families, roles, series;
    struct ctr_pool pool;
    struct exposition_line line;
    struct text text;
};

/* The family whose name is this one less a suffix, or NULL. */
static struct exposed_family *family_before(struct exposition_reader *reader, const char *name,
                                            const char *suffix)
{
    size_t length = stem_length(name, strlen(name), suffix);

    if (!length)
        return NULL;
    text_clear(&reader->text);
    text_add_bytes(&reader->text, name, length);
    return name_table_find(&reader->families, (struct table_key){reader->text.data});
}

static struct exposed_family *family_named(struct exposition_reader *reader, const char *name)
{
    return name_table_get(&reader->families, (struct table_key){name},
                          sizeof(struct exposed_family));
}

static struct exposed_metric *add_metric(struct exposition_reader *reader, const char *exposed,
                                         const struct exposed_family *family, enum ctr_kind kind)
{
    struct exposed_metric draft = {exposed, family, kind};
    struct exposed_metric *metric = must(ctr_pool_copy(&reader->pool, &draft, sizeof(draft)));

    APPEND(&reader->exposed.metrics, metric);
    return metric;
}

/* Works out what the lines with a name are, when the first of them comes. */
static void cast_role(struct exposition_reader *reader, struct exposed_role *role)
{
    static const char *const parts[] = {
        [ROLE_BUCKET] = "_bucket", [ROLE_SUM] = "_sum", [ROLE_COUNT] = "_count"};
    const char *name = role->key.name;
    struct exposed_family *family;

    for (unsigned part = ROLE_BUCKET; part <= ROLE_COUNT; part++) {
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
    family = name_table_find(&reader->families, role->key);
    if (!family)
        family = family_before(reader, name, "_total");
    if (!family)
        family = family_before(reader, name, "_info");
    if (!family)
        family = family_named(reader, name);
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

    series->buckets = must(ctr_pool_copy(&reader->pool, &bucket, sizeof(bucket)));
    /* Our histograms are of whole numbers, which would put all that is below 1 together. */
    if (bucket.bound > 0 && bucket.bound < CTR_BILLION)
        series->metric->in_billionths = true;
    return 0;
}

static int take_sample(struct exposition_reader *reader, struct ctr_error *error)
{
    struct exposition_line *line = &reader->line;
    struct exposed_role *role =
        name_table_get(&reader->roles, (struct table_key){line->name}, sizeof(*role));

    if (!role->metric)
        cast_role(reader, role);
    const char *le = role->part == ROLE_BUCKET ? exposition_line_take_label(line, "le") : "+Inf";
    struct table_key key = {role->metric->exposed, line->labels.items};
    struct exposed_series *series = name_table_get(&reader->series, key, sizeof(*series));

    if (!series->metric) {
        if (reader->exposed.series.count == CTR_MAX_SERIES)
            return ctr_fail(error, EFBIG, "more than %d series", CTR_MAX_SERIES);
        series->metric = role->metric;
        APPEND(&reader->exposed.series, series);
    }
    if (series->metric != role->metric)
        return ctr_fail(error, EINVAL, "%.100s is a histogram too", key.name);
    if (role->part == ROLE_BUCKET || role->part == ROLE_COUNT)
        return take_bucket(reader, series, le, error);
    /* OpenMetrics may give a series at several times, the latest last. */
    if (series->has_value && line->timestamp <= series->timestamp &&
        line->value.billionths != series->value.billionths)
        return ctr_fail(error, EINVAL, "%.100s has these labels twice, with two values",
                        line->name);
    series->has_value = true;
    series->value = line->value;
    series->timestamp = line->timestamp;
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
    struct exposed_family *family = family_named(reader, line->name);

    if (line->type == LINE_HELP) {
        family->help = must((void *)ctr_pool_text(&reader->pool, line->text));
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
    bool is_open_metrics = ends_as_open_metrics(input);
    int64_t written = input_time(input);
    struct exposition_reader reader = {
        .exposed = {.is_open_metrics = is_open_metrics, .time = written ? written : wall_clock()},
        .line.is_open_metrics = is_open_metrics,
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
    name_table_release(&reader.families, &snapshot->pool);
    name_table_release(&reader.roles, &snapshot->pool);
    name_table_release(&reader.series, &snapshot->pool);
    ctr_pool_adopt(&snapshot->pool, &reader.pool);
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
