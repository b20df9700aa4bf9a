/* Writes a snapshot as JSON, a record at a time. See ctr-snapshot(5). */
#include "common/format/json.h"

#include "common/base/list.h"
#include "common/base/numbers.h"
#include "common/format/loss.h"
#include "format/buckets.h"

#define BATCH_BYTES 32768

struct json_style {
    const char *newline;        /* "\n", or "" for a snapshot on one line */
    series_key_adder *add_keys; /* or NULL */
    void *context;
};

const char *const json_endings[] = {"", "succeeded", "stopped", "failed", "killed", NULL};
const char *const json_mark_events[] = {"", "start", "exit", "death", NULL};

static const struct ctr_statistic statistics[] = {
    {CTR_STAT_COUNT},
    {CTR_STAT_SUM},
    {CTR_STAT_MIN},
    {CTR_STAT_MAX},
    {CTR_STAT_MEAN},
    {CTR_STAT_QUANTILE, 500000},
    {CTR_STAT_QUANTILE, 900000},
    {CTR_STAT_QUANTILE, 990000},
    {CTR_STAT_QUANTILE, 999000},
    {CTR_STAT_LAST},
    {CTR_STAT_OPEN},
    {CTR_STAT_BELOW_FLOOR},
    {CTR_STAT_PREEMPTED},
};

static void json_add_billionths(struct text *text, const char *key, ctr_value billionths)
{
    json_add_key(text, key);
    text_add(text, format_billionths((char[NUMBER_SIZE]){0}, billionths));
}

static void add_known(struct text *text, const char *key, ctr_value value, bool known)
{
    if (known)
        json_add_value(text, key, value);
    else
        json_add_text(text, key, NULL);
}

static void add_text_or_null(struct text *text, const char *key, const char *string)
{
    json_add_text(text, key, *string ? string : NULL);
}

void json_add_subject(struct text *text, const struct ctr_series *series,
                      struct ctr_statistic statistic)
{
    char name[CTR_STATISTIC_SIZE];

    json_add_text(text, "program", series->origin->program);
    json_add_text(text, "name", series->name);
    json_add_labels(text, series->labels);
    json_add_text(text, "kind", ctr_kind_name(series->kind));
    add_text_or_null(text, "statistic", ctr_statistic_name(statistic, name));
}

/* Opens a record with the keys that tie it to its arena. */
static void open_record(struct text *text, const struct ctr_origin *origin, int64_t pid)
{
    text_add_char(text, '{');
    add_text_or_null(text, "arena", origin->arena);
    json_add_text(text, "program", origin->program);
    add_known(text, "pid", pid, pid > 0);
    add_known(text, "uid", origin->uid, origin->uid >= 0);
}

static void add_unless_zero(struct text *text, const char *key, ctr_value value)
{
    if (value)
        json_add_value(text, key, value);
}

static void add_ending(struct text *text, struct ctr_ending ending)
{
    text_add(text, ", \"ending\": {");
    json_add_text(text, "how", json_endings[ending.type]);
    add_unless_zero(text, "code", ending.code);
    text_add_char(text, '}');
}

static void add_origin(struct text *text, const struct ctr_origin *origin)
{
    open_record(text, origin, origin->pid);
    add_text_or_null(text, "state", ctr_state_name(origin->state));
    add_text_or_null(text, "source", origin->source);
    add_text_or_null(text, "path", origin->path);
    json_add_time(text, "started", origin->started);
    add_known(text, "size", origin->size, origin->size);
    add_known(text, "stripes", origin->stripes, origin->stripes);
    /* An arena with no series still has a size. */
    add_known(text, "series", origin->series_count, origin->series_count || origin->size);
    json_add_value(text, "lost", origin->lost);
    json_add_bool(text, "kept", origin->kept);
    text_add(text, ", \"unpublished\": {");
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
        json_add_value(text, ctr_refusal_name(refusal), origin->unpublished[refusal]);
    text_add_char(text, '}');
    add_unless_zero(text, "not_counted", origin->not_counted);
    add_unless_zero(text, "live_processes", origin->live_processes);
    add_unless_zero(text, "dead_processes", origin->dead_processes);
    if (origin->lasting)
        json_add_bool(text, "lasting", true);
    if (origin->ending.type != CTR_ENDING_UNKNOWN)
        add_ending(text, origin->ending);
    text_add_char(text, '}');
}

static void add_statistics(struct text *text, enum ctr_kind kind, const struct ctr_reading *reading)
{
    char name[CTR_STATISTIC_SIZE];

    text_add(text, ", \"stats\": {");
    for (size_t i = 0; i < LENGTH(statistics); i++) {
        ctr_value value;
        bool known = ctr_statistic_get(statistics[i], reading, &value);

        if (ctr_statistic_applies(statistics[i], kind))
            add_known(text, ctr_statistic_name(statistics[i], name), value, known);
    }
    text_add_char(text, '}');
}

static void add_buckets(struct text *text, const struct ctr_distribution *distribution)
{
    text_add(text, ", \"buckets\": [");
    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct ctr_bucket *bucket = &distribution->buckets[i];

        text_add(text, i ? ", {" : "{");
        json_add_value(text, "min", ctr_bucket_min(bucket->index));
        json_add_value(text, "max", ctr_bucket_max(bucket->index));
        json_add_value(text, "count", bucket->count);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}

void json_add_slowest(struct text *text, struct ctr_slowest list)
{
    if (!list.count)
        return;
    text_add(text, ", \"slowest\": [");
    for (size_t i = 0; i < list.count; i++) {
        const struct ctr_slow_span *span = &list.spans[i];

        text_add(text, i ? ", {" : "{");
        json_add_value(text, "duration", span->duration);
        json_add_time(text, "time", span->time);
        json_add_value(text, "pid", span->pid);
        json_add_value(text, "tid", span->tid);
        json_add_text(text, "note", span->note);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}

/* "value" is whole, as readers of the first release require, and "real" has the decimals. */
static void add_real(struct text *text, const struct ctr_reading *reading)
{
    ctr_value half = reading->value < 0 ? -CTR_BILLION / 2 : CTR_BILLION / 2;

    json_add_value(text, "value", ctr_value_add(reading->value, half) / CTR_BILLION);
    json_add_billionths(text, "real", reading->value);
    if (reading->level && reading->level->set_at)
        json_add_time(text, "set_at", reading->level->set_at);
}

static void add_infinite(struct text *text, ctr_value sign)
{
    json_add_text(text, "value", NULL);
    json_add_text(text, "real", NULL);
    json_add_value(text, "infinite", sign < 0 ? -1 : 1);
}

static void add_extremes(struct text *text, const struct ctr_level *level, bool is_value)
{
    __typeof__(json_add_value) *add_number = is_value ? json_add_billionths : json_add_value;

    text_add(text, ", \"stats\": {");
    add_number(text, "min", level->min);
    add_number(text, "max", level->max);
    if (ctr_level_has_mean(level))
        json_add_billionths(text, "mean", level->mean);
    if (ctr_level_has_mean(level) && level->presence < CTR_BILLION)
        json_add_billionths(text, "presence", level->presence);
    text_add_char(text, '}');
}

static void add_reading(struct text *text, const struct ctr_series *series,
                        const struct ctr_reading *reading)
{
    if (series->is_derived && (reading->value == CTR_VALUE_MAX || reading->value == -CTR_VALUE_MAX))
        add_infinite(text, reading->value);
    else if (series->is_value)
        add_real(text, reading);
    else
        json_add_value(text, "value", reading->value);
    if (reading->distribution) {
        add_statistics(text, series->kind, reading);
        add_buckets(text, reading->distribution);
        json_add_slowest(text, reading->distribution->slowest);
        add_unless_zero(text, "hung", reading->distribution->hung);
        add_unless_zero(text, "hung_for", reading->distribution->hung_for);
    } else if (reading->level && reading->level->has_extremes) {
        add_extremes(text, reading->level, series->is_value);
    }
}

static void add_series(struct text *text, const struct ctr_series *series,
                       const struct json_style *style)
{
    open_record(text, series->origin, series->origin->pid);
    json_add_text(text, "name", series->name);
    json_add_labels(text, series->labels);
    json_add_text(text, "kind", ctr_kind_name(series->kind));
    add_reading(text, series, &series->reading);
    for (unsigned i = 0; i < series->run_count; i++) {
        text_add(text, i ? ", {" : ", \"runs\": [{");
        add_reading(text, series, &series->runs[i]);
        text_add(text, i + 1 < series->run_count ? "}" : "}]");
    }
    json_add_text(text, "category", series->category);
    json_add_text(text, "title", series->title);
    json_add_text(text, "help", series->help);
    if (style->add_keys)
        style->add_keys(text, series, style->context);
    text_add_char(text, '}');
}

void json_add_mark(struct text *text, const struct ctr_mark_entry *mark)
{
    open_record(text, mark->origin, mark->pid);
    json_add_time(text, "time", mark->time);
    json_add_text(text, "text", mark->text);
    if (mark->type != CTR_MARK_TEXT)
        json_add_text(text, "event", json_mark_events[mark->type]);
    text_add_char(text, '}');
}

static void start_array(struct text *text, const char *key, const char *newline)
{
    text_printf(text, ",%s \"%s\": [", newline, key);
}

static void start_element(struct text *text, bool first, const char *newline)
{
    text_add(text, first ? "" : ",");
    text_add(text, newline);
    text_add(text, "  ");
}

static void add_sentence(struct text *text, const struct ctr_loss *loss)
{
    struct text sentence = {0};

    text_add_loss(&sentence, loss);
    json_add_text(text, "text", sentence.data);
    text_release(&sentence);
}

void json_add_warnings(struct text *text, const struct ctr_snapshot *snapshot, const char *newline)
{
    start_array(text, "warnings", newline);
    for (const struct ctr_warning *each = snapshot->warnings; each; each = each->next) {
        start_element(text, each == snapshot->warnings, newline);
        text_add_char(text, '{');
        json_add_text(text, "text", each->text);
        text_add(text, ", \"incomplete\": false}");
    }
    ctr_each_loss(loss, snapshot) {
        start_element(text, loss == snapshot->losses && !snapshot->warnings, newline);
        text_add_char(text, '{');
        add_sentence(text, loss);
        text_add(text, ", \"incomplete\": true}");
    }
    text_add_char(text, ']');
}

void json_add_losses(struct text *text, const struct ctr_snapshot *snapshot, const char *newline)
{
    start_array(text, "losses", newline);
    ctr_each_loss(loss, snapshot) {
        start_element(text, loss == snapshot->losses, newline);
        text_add_char(text, '{');
        json_add_text(text, "cause", loss_cause_name(loss->cause));
        add_text_or_null(text, "program", loss->program);
        add_text_or_null(text, "arena", loss->arena);
        add_known(text, "pid", loss->pid, loss->pid > 0);
        add_text_or_null(text, "name", loss->name);
        json_add_bool(text, "and_others", loss->and_others);
        json_add_time(text, "since", loss->since);
        json_add_time(text, "until", loss->until);
        add_known(text, "count", loss->count, loss->count > 0);
        add_text_or_null(text, "detail", loss->detail);
        add_sentence(text, loss);
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}

static void add_head(struct text *text, const struct ctr_snapshot *snapshot, const char *newline)
{
    json_add_text(text, "format", SNAPSHOT_FORMAT);
    json_add_value(text, "version", SNAPSHOT_VERSION);
    json_add_time(text, "time", snapshot->time);
    if (snapshot->window)
        json_add_value(text, "window", snapshot->window);
    if (snapshot->since)
        json_add_time(text, "since", snapshot->since);
    if (snapshot->warnings || snapshot->loss_count)
        json_add_warnings(text, snapshot, newline);
    json_add_losses(text, snapshot, newline);
    start_array(text, "arenas", newline);
    ctr_each_origin(origin, snapshot) {
        start_element(text, origin == snapshot->origins, newline);
        add_origin(text, origin);
    }
    text_add_char(text, ']');
}

/*
 * The pieces are the head, each mark, what lies between the two arrays, each series, and the end.
 */
static bool add_piece(struct text *text, const struct ctr_snapshot *snapshot, size_t piece,
                      const struct json_style *style)
{
    const char *newline = style->newline;
    size_t first_series = snapshot->mark_count + 2;
    size_t end = first_series + snapshot->series_count;

    if (piece == 0) {
        add_head(text, snapshot, newline);
        start_array(text, "marks", newline);
    } else if (piece <= snapshot->mark_count) {
        start_element(text, piece == 1, newline);
        json_add_mark(text, &snapshot->marks[piece - 1]);
    } else if (piece < first_series) {
        text_add_char(text, ']');
        start_array(text, "series", newline);
    } else if (piece < end) {
        start_element(text, piece == first_series, newline);
        add_series(text, &snapshot->series[piece - first_series], style);
    } else if (piece == end) {
        text_add(text, "]}\n");
    }
    return piece <= end;
}

bool json_add_snapshot_piece(struct text *text, const struct ctr_snapshot *snapshot,
                             size_t *position)
{
    if (!*position)
        text_add_char(text, '{');
    return add_piece(text, snapshot, (*position)++, &(struct json_style){"\n"});
}

bool json_add_snapshot_line_piece(struct text *text, const struct ctr_snapshot *snapshot,
                                  size_t *position)
{
    return add_piece(text, snapshot, (*position)++, &(struct json_style){""});
}

void print_snapshot_json_with(const struct ctr_snapshot *snapshot, FILE *file,
                              series_key_adder *add_keys, void *context)
{
    struct json_style style = {"\n", add_keys, context};
    struct text text = {0};

    text_add_char(&text, '{');
    for (size_t piece = 0; add_piece(&text, snapshot, piece, &style); piece++)
        if (text.length > BATCH_BYTES)
            text_write(&text, file);
    text_write(&text, file);
    text_release(&text);
}

void print_snapshot_json(const struct ctr_snapshot *snapshot, FILE *file)
{
    print_snapshot_json_with(snapshot, file, NULL, NULL);
}
