/* Draws the selected row at length: its help text, and its distribution or its history. */
#include "common/clock.h"
#include "common/message.h"
#include "ctr-watch/screen/view.h"
#include "format/buckets.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define AXIS_WIDTH 10
#define STATISTIC_WIDTH 9
#define MOST_BUCKET_WIDTH 4
#define HELP_LINES 3

static void draw_title(const struct row *row, struct area line)
{
    put_word(&line, STYLE_DIM, glyph("── ", "-- "));
    put_word(&line, STYLE_BOLD, row->track->name);
    put_word(&line, STYLE_DIM, "  ");
    put_word(&line, STYLE_PLAIN, ctr_kind_name(row->series->kind));
    put_word(&line, STYLE_PLAIN, " of ");
    put_word(&line, STYLE_PLAIN, row->track->program);
    put_word(&line, STYLE_DIM, " ");
    while (line.width)
        put_word(&line, STYLE_DIM, glyph("─", "-"));
}

/* Wraps at spaces. What is left for the last line is elided there. */
static void draw_help(const struct row *row, struct area *area)
{
    struct text help = {0};
    struct area line = cut_top(area, 1);

    text_add(&help, "");
    text_add_printable(&help, row->series->help);
    char *rest = help.data;

    for (int lines = 1; rest && lines < HELP_LINES;) {
        if ((int)strcspn(rest, " ") > line.width && line.width < area->width) {
            line = cut_top(area, 1);
            lines++;
            continue;
        }
        put_word(&line, STYLE_PLAIN, strsep(&rest, " "));
        cut_left(&line, 1);
    }
    if (rest)
        put_word(&line, STYLE_PLAIN, rest);
    text_release(&help);
}

/* Puts a text at each end of a line. */
static void draw_ends(struct area line, const char *left, const char *right)
{
    put_word(&line, STYLE_DIM, left);
    if (line.width > (int)strlen(right))
        put_text(line, STYLE_DIM, ALIGN_RIGHT, right);
}

static void draw_point_label(const struct row *row, float point, struct area area)
{
    char number[NUMBER_SIZE], label[NUMBER_SIZE + 4];
    bool time = ctr_statistic_is_time(row->statistic, row->series->kind);
    bool rate = ctr_statistic_accumulates(row->statistic, row->series->kind);

    snprintf(label, sizeof(label), "%s%s ",
             time ? format_duration(number, point) : format_scaled(number, point),
             rate ? "/s" : "");
    put_text(area, STYLE_DIM, ALIGN_RIGHT, label);
}

static void draw_history(const struct view *view, const struct row *row, struct area area)
{
    struct area axis = cut_left(&area, AXIS_WIDTH);
    float points[HISTORY_POINTS], low, high;
    char reach[NUMBER_SIZE], label[NUMBER_SIZE + 4];

    area.width = MIN(area.width, HISTORY_POINTS);
    history_points(&view->history, row->track, points, area.width);
    if (area.height < 3 || !find_range(points, area.width, &low, &high))
        return;
    if (high > low)
        draw_point_label(row, high, axis);
    cut_top(&axis, area.height - 2);
    draw_point_label(row, low, axis);
    put_bars(cut_top(&area, area.height - 1), STYLE_CHART, points, low, high);
    /* The label stands under the first point, which is further right while the history is short. */
    int count = (int)MIN(view->history.frames, area.width);

    cut_left(&area, area.width - count);
    snprintf(label, sizeof(label), "-%s",
             format_duration(reach, (double)history_reach(&view->history, count)));
    draw_ends(area, count > 12 ? label : "", "now");
}

static const char *observation_text(const struct row *row, int64_t value)
{
    return cell_text(
        INTEGER_CELL(row->series->kind == CTR_KIND_TIMER ? CELL_DURATION : CELL_INTEGER, value));
}

/*
 * Shares the buckets out among at most limit bars, and returns how many. Each bar has equally many
 * buckets, or the steps would show as teeth. Heights are square roots, so that a rare tail shows.
 */
static int make_bars(const struct ctr_distribution *distribution, float *bars, int limit)
{
    unsigned first = distribution->buckets[0].index;
    int span = (int)(distribution->buckets[distribution->bucket_count - 1].index - first) + 1;
    int shared = howmany(span, limit), repeats = MAX(1, MIN(limit / span, MOST_BUCKET_WIDTH));
    int count = howmany(span, shared) * repeats;

    memset(bars, 0, count * sizeof(*bars));
    for (size_t i = 0; i < distribution->bucket_count; i++)
        for (int j = 0; j < repeats; j++)
            bars[(distribution->buckets[i].index - first) / shared * repeats + j] +=
                (float)distribution->buckets[i].count;
    for (int i = 0; i < count; i++)
        bars[i] = sqrtf(bars[i]);
    return count;
}

static void draw_distribution(const struct row *row, const struct ctr_distribution *distribution,
                              struct area area)
{
    float bars[CTR_BUCKETS], low, high;
    char least[NUMBER_SIZE];

    if (area.height < 2 || !area.width || !distribution->bucket_count)
        return;
    struct area chart = cut_top(&area, area.height - 1);

    chart.width = make_bars(distribution, bars, MIN(area.width, CTR_BUCKETS));
    find_range(bars, chart.width, &low, &high);
    put_bars(chart, STYLE_CHART, bars, low, high);
    snprintf(least, sizeof(least), "%s", observation_text(row, distribution->min));
    const char *most =
        distribution->max > distribution->min ? observation_text(row, distribution->max) : "";

    area.width = MIN(area.width, MAX(chart.width, (int)(strlen(least) + strlen(most)) + 2));
    draw_ends(area, least, most);
}

static const struct ctr_statistic statistics[] = {
    {CTR_STAT_COUNT},
    {CTR_STAT_MEAN},
    {CTR_STAT_QUANTILE, 500000},
    {CTR_STAT_QUANTILE, 900000},
    {CTR_STAT_QUANTILE, 990000},
    {CTR_STAT_QUANTILE, 999000},
    {CTR_STAT_MAX},
};

/* Long numbers are scaled to fit. */
static const char *statistic_text(const struct row *row, struct ctr_statistic statistic,
                                  const struct ctr_reading *reading)
{
    struct cell cell = statistic_cell(statistic, row->series->kind, reading);

    if (cell.type == CELL_INTEGER && cell.integer >= 1000000)
        cell = REAL_CELL(CELL_REAL, (double)cell.integer);
    return cell_text(cell);
}

/* With no reading, the line has the statistics' names. */
static void draw_statistics(const struct row *row, const char *label,
                            const struct ctr_reading *reading, struct area line)
{
    char name[CTR_STATISTIC_SIZE];

    put_text(cut_left(&line, AXIS_WIDTH + 1), STYLE_DIM, ALIGN_LEFT, label);
    for (size_t i = 0; i < LENGTH(statistics) && line.width >= STATISTIC_WIDTH; i++)
        put_text(cut_left(&line, STATISTIC_WIDTH), reading ? STYLE_PLAIN : STYLE_DIM, ALIGN_RIGHT,
                 reading ? statistic_text(row, statistics[i], reading)
                         : ctr_statistic_name(statistics[i], name));
}

static void draw_observations(const struct row *row, struct area area)
{
    const struct ctr_reading *reading = row_reading(row) ? row_reading(row) : &row->series->reading;
    char covered[NUMBER_SIZE], label[NUMBER_SIZE + 8];

    snprintf(label, sizeof(label), "last %s",
             format_duration(covered, (double)row->frame->covered));
    draw_statistics(row, "", NULL, cut_top(&area, 1));
    if (row->present)
        draw_statistics(row, "in all", row->present, cut_top(&area, 1));
    if (row->increase)
        draw_statistics(row, label, row->increase, cut_top(&area, 1));
    draw_distribution(row, reading->distribution, area);
}

void draw_details(const struct view *view, const struct row *row, struct area area)
{
    draw_title(row, cut_top(&area, 1));
    draw_help(row, &area);
    if (ctr_has_distribution(row->series->kind))
        draw_observations(row, area);
    else
        draw_history(view, row, area);
}
