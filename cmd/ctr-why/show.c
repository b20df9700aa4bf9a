/* ctr-why's columns, its JSON, and its lists of slow spans and of marks. */
#include "ctr-why/show.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/bars.h"
#include "common/print/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The sparkline has only this many of the baseline's last steps, so as to fit beside a name. */
#define SPARKLINE_BASELINE 12
/* More starts and exits than this are only counted, lest they bury the deaths and the marks. */
#define MOST_STARTS_AND_EXITS 10
/* Text has only this many of each timer's slowest spans, to leave the rows on the screen. */
#define SPANS_SHOWN 3
/* And this many of the changes that are usual. */
#define EXCUSED_SHOWN 10

struct suspect_row {
    const struct ctr_series *series;
    struct ctr_statistic statistic;
    double before, during; /* or NAN */
    const struct suspect *suspect;
    int64_t since, until; /* when it was as it was during */
    struct text sparkline, note;
};

static struct cell amount_cell(const struct suspect_row *row, double amount)
{
    enum unit unit = statistic_unit(row->statistic, row->series);

    if (isnan(amount))
        return (struct cell){CELL_EMPTY};
    if (unit == UNIT_NANOSECONDS && fabs(amount) < (double)INT64_MAX)
        return UNIT_CELL(unit, llround(amount));
    return (struct cell){CELL_REAL, unit, .real = amount};
}

/* Infinite for a rise from nothing. A series that is absent counts as 0. */
static double percent_change(const struct suspect_row *row)
{
    double before = isnan(row->before) ? 0 : row->before;
    double during = isnan(row->during) ? 0 : row->during;

    return during == before ? 0 : 100 * (during - before) / fabs(before);
}

static struct cell get_change(const void *row, const struct column *column)
{
    double percent = percent_change(row);

    if (!isfinite(percent))
        return TEXT_CELL("new");
    return (struct cell){.type = CELL_PERCENT, .signed_ = true, .real = round(10 * percent) / 10};
}

#define GETTER(name, ...) static CELL_GETTER(get_##name, struct suspect_row, __VA_ARGS__)

/* clang-format off */
GETTER(program, TEXT_CELL(row->series->origin->program))
GETTER(name, (struct cell){.type = CELL_NAME, .colour = COLOUR_CYAN, .series = row->series,
                           .statistic = row->statistic})
GETTER(kind, TEXT_CELL(ctr_kind_name(row->series->kind)))
GETTER(before, amount_cell(row, row->before))
GETTER(during, amount_cell(row, row->during))
/* Rounded down, so that what shows as 1 stands out. */
GETTER(score, REAL_CELL(CELL_REAL, floor(10 * row->suspect->score) / 10))
GETTER(history, TEXT_CELL(row->sparkline.data))
GETTER(note, TEXT_CELL(row->note.data))
GETTER(help, (struct cell){.type = CELL_TEXT, .colour = COLOUR_DIM, .text = row->series->help})

const struct column suspect_columns[] = {
    {"PROGRAM", "the program's name", get_program},
    {"NAME", "the series, and the statistic that moved", get_name},
    {"KIND", "counter, gauge, histogram or timer", get_kind},
    {"BEFORE", "the statistic before the range; for a count, its rate", get_before},
    {"DURING", "the same in the range", get_during},
    {"CHANGE", "from one to the other, in percent", get_change},
    {"SCORE", "how unusual that is; from 1 up it stands out", get_score},
    {"HISTORY", "a sparkline: the time before, a line, and the range", get_history, .spare = 1},
    {"NOTE", "what kind of change it was, if not one of the whole range", get_note},
    {"HELP", "what it counts", get_help},
    {0},
};
/* clang-format on */

static void draw_sparkline(struct text *text, const struct recording *recording,
                           const struct suspect *suspect)
{
    size_t count = recording_steps(recording), baseline = recording->periods[BASELINE].steps.count;
    size_t first = baseline - MIN(baseline, SPARKLINE_BASELINE);
    double *values = allocate(count, sizeof(*values));
    float *heights = allocate(count, sizeof(*heights));
    float low, high;

    recording_values(recording, suspect->subject, suspect->statistic, values);
    for (size_t i = first; i < count; i++)
        heights[i] = (float)values[i];
    find_range(heights + first, count - first, &low, &high);
    for (size_t i = first; i < count; i++) {
        if (i == baseline)
            text_add(text, glyph("│", "|"));
        text_add(text, bar_glyph(bar_height(heights[i], low, high, BAR_STEPS - 1)));
    }
    free(heights);
    free(values);
}

static bool has_detail(const struct suspect *suspect)
{
    return suspect->detail.until > suspect->detail.since;
}

static void write_note(struct suspect_row *row)
{
    const struct suspect *suspect = row->suspect;
    char length[NUMBER_SIZE], time[NUMBER_SIZE];

    format_duration(length, (double)(row->until - row->since));
    if (!has_detail(suspect))
        return;
    if (suspect->behaviour == CLIMBED)
        text_printf(&row->note, "%s for %s", suspect->side > 0 ? "climbing" : "falling", length);
    else if (suspect->behaviour == BROKE_TREND)
        text_add(&row->note, "slope per second");
    else
        text_printf(&row->note, "for %s from %.8sZ", length,
                    strchr(format_time(time, row->since), 'T') + 1);
}

static struct suspect_row row_of(const struct recording *recording, const struct suspect *suspect)
{
    const struct subject *subject = suspect->subject;
    const struct recorded_period *range = &recording->periods[RANGE];
    struct suspect_row row = {
        .series = &subject->series,
        .statistic = subject->statistics[suspect->statistic],
        .before = recording_summary(recording, subject, suspect->statistic, BASELINE),
        .during = recording_summary(recording, subject, suspect->statistic, RANGE),
        .suspect = suspect,
        .since = range->since,
        .until = range->until,
    };

    if (has_detail(suspect)) {
        row.before = suspect->detail.before;
        row.during = suspect->detail.during;
        row.since = range->since + llround(suspect->detail.since * SECOND);
        row.until = range->since + llround(suspect->detail.until * SECOND);
    }
    draw_sparkline(&row.sparkline, recording, suspect);
    write_note(&row);
    return row;
}

static void row_release(struct suspect_row *row)
{
    text_release(&row->sparkline);
    text_release(&row->note);
}

static int64_t latest_precedent(const struct recording *recording, const struct suspect *suspect)
{
    if (!suspect->precedents.count)
        return 0;
    return recording->periods[RANGE].since - llround(suspect->precedents.age * SECOND);
}

static void add_json_row(struct text *text, const struct evidence_of_change *evidence,
                         const struct suspect_row *row)
{
    static const char *const behaviours[] = {
        [MOVED] = "moved", [BEGAN] = "began", [CLIMBED] = "climbed", [BROKE_TREND] = "broke_trend"};
    const struct suspect *suspect = row->suspect;
    bool is_slope = suspect->behaviour == BROKE_TREND && has_detail(suspect);

    text_add_char(text, '{');
    json_add_subject(text, row->series, row->statistic);
    json_add_bool(text, "rate", is_slope || is_recorded_as_rate(row->statistic, row->series));
    json_add_real(text, "before", row->before);
    json_add_real(text, "during", row->during);
    json_add_real(text, "percent", percent_change(row));
    json_add_real(text, "score", suspect->score);
    json_add_text(text, "behaviour", behaviours[suspect->behaviour]);
    json_add_time(text, "since", row->since);
    json_add_time(text, "until", row->until);
    if (suspect->excuse) {
        json_add_value(text, "precedents", (ctr_value)suspect->precedents.count);
        json_add_time(text, "latest", latest_precedent(&evidence->recording, suspect));
    }
    if (suspect->precedents.period > 0)
        json_add_value(text, "period", llround(suspect->precedents.period * SECOND));
    json_add_slowest(text, slowest_of(evidence, row->series));
    text_add_char(text, '}');
}

static void add_json_excused(struct text *text, const struct findings *findings)
{
    text_add(text, ",\n \"usual\": [");
    for (size_t i = findings->first_excused; i < findings->suspects->count; i++) {
        struct suspect_row row =
            row_of(&findings->evidence->recording, &findings->suspects->items[i]);

        text_add(text, i > findings->first_excused ? ",\n  " : "\n  ");
        add_json_row(text, findings->evidence, &row);
        row_release(&row);
    }
    text_add_char(text, ']');
}

static void print_json(FILE *file, const struct findings *findings, const struct suspect_row *rows)
{
    const struct evidence_of_change *evidence = findings->evidence;
    const struct recording *recording = &evidence->recording;
    struct text text = {0};

    text_add(&text, "{\"format\": \"ctr-why\", \"version\": 1");
    json_add_time(&text, "baseline_since", recording->periods[BASELINE].since);
    json_add_time(&text, "since", recording->periods[RANGE].since);
    json_add_time(&text, "until", recording->periods[RANGE].until);
    json_add_value(&text, "series_count", (ctr_value)recording->subjects.count);
    text_add(&text, ",\n \"changes\": [");
    for (size_t i = 0; i < findings->shown; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        add_json_row(&text, evidence, &rows[i]);
    }
    text_add_char(&text, ']');
    add_json_excused(&text, findings);
    text_add(&text, ",\n \"marks\": [");
    for (size_t i = 0; i < evidence->marks.mark_count; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        json_add_mark(&text, &evidence->marks.marks[i]);
    }
    text_add_char(&text, ']');
    json_add_warnings(&text, &evidence->warnings, "\n");
    text_add(&text, "}\n");
    text_write(&text, file);
    text_release(&text);
}

static void print_title(FILE *file, const struct recording *recording)
{
    const struct recorded_period *range = &recording->periods[RANGE];
    char length[NUMBER_SIZE], since[NUMBER_SIZE], before[NUMBER_SIZE];

    fprintf(file, "%s from %s, against the %s before\n\n",
            format_duration(length, (double)(range->until - range->since)),
            format_time(since, range->since),
            format_duration(before, (double)(range->since - recording->periods[BASELINE].since)));
}

void show_suspects(struct output *output, const struct findings *findings)
{
    const struct recording *recording = &findings->evidence->recording;
    size_t count = findings->shown;
    struct suspect_row *rows = allocate(count, sizeof(*rows));

    for (size_t i = 0; i < count; i++)
        rows[i] = row_of(recording, &findings->suspects->items[i]);
    sort_rows(output, rows, count, sizeof(*rows));
    if (output->format == FORMAT_TABLE && output->headings != HEADINGS_OFF)
        print_title(output->file, recording);
    if (output->format == FORMAT_JSON)
        print_json(output->file, findings, rows);
    else
        print_rows(output, rows, count, sizeof(*rows));
    for (size_t i = 0; i < count; i++)
        row_release(&rows[i]);
    free(rows);
}

static void print_aside(const struct output *output, const char *what, struct text *line)
{
    if (output->format == FORMAT_TABLE)
        fprintf(output->file, "%s\n", line->data);
    else
        warning("%s: %s", what, line->data);
    text_clear(line);
}

/* A period is known only to a step or so, and most jobs have a whole one. */
static double round_period(double period)
{
    static const int64_t units[] = {DAY, HOUR, MINUTE};

    for (size_t i = 0; i < LENGTH(units); i++) {
        double whole = round(period / (double)units[i]) * (double)units[i];

        if (fabs(whole - period) < period / 50)
            return whole;
    }
    return period;
}

static void add_excuse(struct text *line, const struct recording *recording,
                       const struct suspect *suspect)
{
    struct suspect_row row = row_of(recording, suspect);
    struct cell before = amount_cell(&row, isnan(row.before) ? 0 : row.before);
    struct cell during = amount_cell(&row, isnan(row.during) ? 0 : row.during);
    char words[NUMBER_SIZE];

    text_add_printable(line, row.series->origin->program);
    text_add(line, ": ");
    text_add_name(line, row.series, row.statistic);
    text_add(line, suspect->behaviour == BROKE_TREND ? " had its slope go from " : " went from ");
    text_add_cell(line, &before, true, true);
    text_add(line, " to ");
    text_add_cell(line, &during, true, true);
    if (suspect->excuse == EXCUSE_FILLING)
        text_add(line, ", climbing for as long as countd has known it");
    else if (suspect->precedents.period > 0)
        text_printf(line, ", as it does about every %s",
                    format_duration(words, round_period(suspect->precedents.period * SECOND)));
    else
        text_printf(line, ", as %zu times before, last at %.19sZ", suspect->precedents.count,
                    format_time(words, latest_precedent(recording, suspect)));
    row_release(&row);
}

static void show_excused(const struct output *output, const struct findings *findings)
{
    size_t count = findings->suspects->count - findings->first_excused;
    const char *heading = output->format == FORMAT_TABLE ? "usual: " : "";
    struct text line = {0};

    if (!count)
        return;
    if (output->format == FORMAT_TABLE)
        fputc('\n', output->file);
    for (size_t i = 0; i < MIN(count, EXCUSED_SHOWN); i++) {
        text_add(&line, heading);
        add_excuse(&line, &findings->evidence->recording,
                   &findings->suspects->items[findings->first_excused + i]);
        print_aside(output, "usual", &line);
    }
    if (count > EXCUSED_SHOWN) {
        text_printf(&line, "%s%zu more: --json lists them", heading, count - EXCUSED_SHOWN);
        print_aside(output, "usual", &line);
    }
    text_release(&line);
}

static void add_span(struct text *line, const struct ctr_series *timer,
                     const struct ctr_slow_span *span)
{
    char time[NUMBER_SIZE], duration[NUMBER_SIZE];

    text_printf(line, "%s ", format_time(time, span->time));
    text_add_printable(line, timer->origin->program);
    text_add(line, ": ");
    text_add_name(line, timer, (struct ctr_statistic){0});
    text_printf(line, " took %s (pid %lld)%s", format_duration(duration, (double)span->duration),
                (long long)span->pid, *span->note ? ": " : "");
    text_add_printable(line, span->note);
}

/* A timer may be a suspect both for its count and for its spans. */
static bool is_first_of_subject(const struct suspect *suspects, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (suspects[i].subject == suspects[index].subject)
            return false;
    return true;
}

static void show_slowest(const struct output *output, const struct findings *findings)
{
    const struct suspect *suspects = findings->suspects->items;
    struct text line = {0};

    for (size_t i = 0; i < findings->shown; i++) {
        const struct ctr_series *series = &suspects[i].subject->series;
        struct ctr_slowest list = slowest_of(findings->evidence, series);

        if (!list.count || !is_first_of_subject(suspects, i))
            continue;
        if (output->format == FORMAT_TABLE && !line.data)
            fputc('\n', output->file);
        for (size_t j = 0; j < MIN(list.count, SPANS_SHOWN); j++) {
            add_span(&line, series, &list.spans[j]);
            print_aside(output, "slowest", &line);
        }
    }
    text_release(&line);
}

static void show_marks(const struct output *output, const struct ctr_snapshot *marks)
{
    size_t counts[CTR_MARK_DEATH + 1] = {0};
    struct text line = {0};

    if (!marks->mark_count)
        return;
    if (output->format == FORMAT_TABLE)
        fputc('\n', output->file);
    for (size_t i = 0; i < marks->mark_count; i++)
        counts[marks->marks[i].type]++;
    bool crowded = counts[CTR_MARK_START] + counts[CTR_MARK_EXIT] > MOST_STARTS_AND_EXITS;

    for (size_t i = 0; i < marks->mark_count; i++) {
        const struct ctr_mark_entry *mark = &marks->marks[i];

        if (crowded && (mark->type == CTR_MARK_START || mark->type == CTR_MARK_EXIT))
            continue;
        text_add_mark(&line, mark);
        if (mark->type != CTR_MARK_TEXT)
            text_printf(&line, " (pid %lld)", (long long)mark->pid);
        print_aside(output, "mark", &line);
    }
    if (crowded) {
        text_printf(&line, "%zu processes started and %zu exited: --json lists them",
                    counts[CTR_MARK_START], counts[CTR_MARK_EXIT]);
        print_aside(output, "mark", &line);
    }
    text_release(&line);
}

void show_asides(const struct output *output, const struct findings *findings)
{
    if (output->format == FORMAT_JSON)
        return;
    show_excused(output, findings);
    show_slowest(output, findings);
    show_marks(output, &findings->evidence->marks);
}
