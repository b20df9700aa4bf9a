/* ctr-why's columns, its JSON, and its lists of slow spans and of marks. */
#include "ctr-why/show.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/bars.h"
#include "common/print/table.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The sparkline has only this many of the baseline's last steps, so as to fit beside a name. */
#define SPARKLINE_BASELINE 12
/* More starts and exits than this are only counted, lest they bury the deaths and the marks. */
#define MOST_STARTS_AND_EXITS 10
/* Text has only this many of each timer's slowest spans, to leave the rows on the screen. */
#define SPANS_SHOWN 3

struct suspect_row {
    const struct ctr_series *series;
    struct ctr_statistic statistic;
    double before, during; /* or NAN */
    double score;
    struct text sparkline;
};

static struct cell amount_cell(const struct suspect_row *row, double amount)
{
    if (isnan(amount))
        return (struct cell){CELL_EMPTY};
    if (holds_nanoseconds(row->statistic, row->series) && fabs(amount) < (double)INT64_MAX)
        return INTEGER_CELL(CELL_DURATION, llround(amount));
    return REAL_CELL(CELL_REAL, amount);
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
GETTER(score, REAL_CELL(CELL_REAL, floor(10 * row->score) / 10))
GETTER(history, TEXT_CELL(row->sparkline.data))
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

static struct suspect_row row_of(const struct recording *recording, const struct suspect *suspect)
{
    const struct subject *subject = suspect->subject;
    struct suspect_row row = {
        .series = &subject->series,
        .statistic = subject->statistics[suspect->statistic],
        .before = recording_summary(recording, subject, suspect->statistic, BASELINE),
        .during = recording_summary(recording, subject, suspect->statistic, RANGE),
        .score = suspect->score,
    };

    draw_sparkline(&row.sparkline, recording, suspect);
    return row;
}

static void add_json_row(struct text *text, const struct suspect_row *row, struct ctr_slowest spans)
{
    text_add_char(text, '{');
    json_add_subject(text, row->series, row->statistic);
    json_add_bool(text, "rate", is_recorded_as_rate(row->statistic, row->series));
    json_add_real(text, "before", row->before);
    json_add_real(text, "during", row->during);
    json_add_real(text, "percent", percent_change(row));
    json_add_real(text, "score", row->score);
    json_add_slowest(text, spans);
    text_add_char(text, '}');
}

static void print_json(FILE *file, const struct evidence_of_change *evidence,
                       const struct suspect_row *rows, size_t count)
{
    const struct recording *recording = &evidence->recording;
    struct text text = {0};

    text_add(&text, "{\"format\": \"ctr-why\", \"version\": 1");
    json_add_time(&text, "baseline_since", recording->periods[BASELINE].since);
    json_add_time(&text, "since", recording->periods[RANGE].since);
    json_add_time(&text, "until", recording->periods[RANGE].until);
    json_add_value(&text, "series_count", (ctr_value)recording->subjects.count);
    text_add(&text, ",\n \"changes\": [");
    for (size_t i = 0; i < count; i++) {
        text_add(&text, i ? ",\n  " : "\n  ");
        add_json_row(&text, &rows[i], slowest_of(evidence, rows[i].series));
    }
    text_add(&text, "],\n \"marks\": [");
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

void show_suspects(struct output *output, const struct evidence_of_change *evidence,
                   const struct suspect *suspects, size_t count)
{
    struct suspect_row *rows = allocate(count, sizeof(*rows));

    for (size_t i = 0; i < count; i++)
        rows[i] = row_of(&evidence->recording, &suspects[i]);
    sort_rows(output, rows, count, sizeof(*rows));
    if (output->format == FORMAT_TABLE && output->headings != HEADINGS_OFF)
        print_title(output->file, &evidence->recording);
    if (output->format == FORMAT_JSON)
        print_json(output->file, evidence, rows, count);
    else
        print_rows(output, rows, count, sizeof(*rows));
    for (size_t i = 0; i < count; i++)
        text_release(&rows[i].sparkline);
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

void show_slowest(const struct output *output, const struct evidence_of_change *evidence,
                  const struct suspect *suspects, size_t count)
{
    struct text line = {0};

    for (size_t i = 0; i < count && output->format != FORMAT_JSON; i++) {
        const struct ctr_series *series = &suspects[i].subject->series;
        struct ctr_slowest list = slowest_of(evidence, series);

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

void show_marks(const struct output *output, const struct ctr_snapshot *marks)
{
    size_t counts[CTR_MARK_DEATH + 1] = {0};
    struct text line = {0};

    if (output->format == FORMAT_JSON || !marks->mark_count)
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
