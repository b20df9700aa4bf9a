/* Draws the selected row at length: its help text, and its distribution or its history. */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/numbers.h"
#include "ctr-watch/screen/view.h"
#include "format/buckets.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define AXIS_WIDTH 10
#define STATISTIC_WIDTH 9
#define MOST_BAR_WIDTH 10
#define HELP_LINES 3

static void draw_title(const struct screen_row *row, struct area line)
{
    put_word(&line, STYLE_DIM, glyph("── ", "-- "));
    put_word(&line, STYLE_BOLD, row->trail->name);
    put_word(&line, STYLE_DIM, "  ");
    put_word(&line, STYLE_PLAIN, ctr_kind_name(row->row.series->kind));
    put_word(&line, STYLE_PLAIN, " of ");
    put_word(&line, STYLE_PLAIN, row->trail->program);
    put_word(&line, STYLE_DIM, " ");
    while (line.width)
        put_word(&line, STYLE_DIM, glyph("─", "-"));
}

/* Wraps at spaces. What is left for the last line is elided there. */
static void draw_help(const struct screen_row *row, struct area *area)
{
    struct text help = {0};
    struct area line = cut_top(area, 1);

    text_add(&help, "");
    text_add_printable(&help, row->row.series->help);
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

static void draw_point_label(const struct screen_row *row, float point, struct area area)
{
    char number[NUMBER_SIZE], label[NUMBER_SIZE + 4];
    enum unit unit = statistic_unit(row->row.statistic, row->row.series);
    bool rate = ctr_statistic_accumulates(row->row.statistic, row->row.series->kind);

    snprintf(label, sizeof(label), "%s%s ", format_in_unit(number, point, unit), rate ? "/s" : "");
    paint_text(area, STYLE_DIM, ALIGN_RIGHT, label);
}

/* Local time, with the date if the chart reaches further back than half a day. */
static const char *format_moment(char text[NUMBER_SIZE], int64_t time, int64_t earliest)
{
    time_t seconds = time / SECOND;
    struct tm parts;

    strftime(text, NUMBER_SIZE, wall_clock() - earliest > DAY / 2 ? "%F %R" : "%T",
             localtime_r(&seconds, &parts));
    return text;
}

/* The first label stands under the first point, which is further right while history is short. */
static void draw_time_axis(struct screen_view *view, struct area line)
{
    const struct trails *trails = shown_trails(view);
    int count = (int)MIN(trails->newest, line.width);
    int64_t first = trails_time(trails, count - 1), last = trails_time(trails, 0);
    char number[NUMBER_SIZE], start[NUMBER_SIZE + 4], end[NUMBER_SIZE] = "now";

    if (view->past.end) {
        format_moment(start, first, first);
        format_moment(end, last, first);
    } else {
        snprintf(start, sizeof(start), "-%s",
                 format_duration(number, (double)MAX(0, last - first)));
    }
    if (count > (int)(strlen(start) + strlen(end) + 1)) {
        cut_left(&line, line.width - count);
        put_word(&line, STYLE_DIM, start);
    }
    if (line.width >= (int)strlen(end))
        paint_text(line, STYLE_DIM, ALIGN_RIGHT, end);
}

static void draw_history(struct screen_view *view, const struct screen_row *row, struct area area)
{
    struct trails *trails = shown_trails(view);
    struct area axis = cut_left(&area, AXIS_WIDTH);
    float points[TRAIL_POINTS], low, high;

    area.width = MIN(area.width, TRAIL_POINTS);
    trail_points(trails, trail_of(trails, &row->row), points, area.width);
    if (area.height < 3 || !find_range(points, area.width, &low, &high))
        return;
    if (high > low)
        draw_point_label(row, high, axis);
    cut_top(&axis, area.height - 2);
    draw_point_label(row, low, axis);
    put_bars(cut_top(&area, area.height - 1), STYLE_CHART, points, low, high);
    draw_time_axis(view, area);
}

/* How buckets map to columns. Each bar has equally many, or the steps would show as teeth. */
struct bucket_scale {
    unsigned first;
    int buckets_per_bar, bar_width, width;
};

static struct bucket_scale scale_for(const struct ctr_distribution *distribution, int width)
{
    unsigned first = distribution->buckets[0].index;
    int span = (int)(distribution->buckets[distribution->bucket_count - 1].index - first) + 1;
    int shared = howmany(span, width), bar_width = MAX(1, MIN(width / span, MOST_BAR_WIDTH));

    return (struct bucket_scale){first, shared, bar_width, howmany(span, shared) * bar_width};
}

/* On a logarithmic scale, buckets narrow from one power of two to the next: this evens them out. */
static float density(const struct ctr_bucket *bucket)
{
    unsigned group = 1U << CTR_BUCKET_BITS;

    if (!ctr_bucket_shift(bucket->index))
        return (float)bucket->count;
    return (float)bucket->count * (float)(group + bucket->index % group) / (float)group;
}

/* Heights are square roots, so that a rare tail shows. */
static void draw_buckets(const struct ctr_distribution *distribution, struct bucket_scale scale,
                         struct area area)
{
    float bars[CTR_BUCKETS] = {0}, low, high;

    for (size_t i = 0; i < distribution->bucket_count; i++) {
        const struct ctr_bucket *bucket = &distribution->buckets[i];
        unsigned bar = (bucket->index - scale.first) / scale.buckets_per_bar;

        for (int x = 0; x < scale.bar_width; x++)
            bars[bar * scale.bar_width + x] += density(bucket);
    }
    for (int x = 0; x < scale.width; x++)
        bars[x] = sqrtf(bars[x]);
    find_range(bars, scale.width, &low, &high);
    put_bars(cut_left(&area, scale.width), STYLE_CHART, bars, low, high);
}

/* A label starts under a bar, and says where that bar starts. */
static void draw_scale(const struct screen_row *row, struct bucket_scale scale, struct area line)
{
    int bars = howmany(AXIS_WIDTH, scale.bar_width);

    for (int bar = 0; bar * scale.bar_width < scale.width; bar += bars) {
        struct area label = cut_left(&line, bars * scale.bar_width);
        int64_t value = ctr_bucket_min(scale.first + bar * scale.buckets_per_bar);
        const char *text =
            format_in_unit((char[NUMBER_SIZE]){0}, (double)value,
                           statistic_unit((struct ctr_statistic){CTR_STAT_MAX}, row->row.series));

        if ((int)strlen(text) >= label.width)
            return;
        put_word(&label, STYLE_DIM, glyph("└", "|"));
        put_word(&label, STYLE_DIM, text);
    }
}

static void draw_distribution(const struct screen_row *row,
                              const struct ctr_distribution *distribution, struct area area)
{
    if (area.height < 2 || !area.width || !distribution->bucket_count)
        return;
    struct bucket_scale scale = scale_for(distribution, MIN(area.width, CTR_BUCKETS));

    draw_buckets(distribution, scale, cut_top(&area, area.height - 1));
    draw_scale(row, scale, area);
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
static const char *statistic_text(const struct screen_row *row, struct ctr_statistic statistic,
                                  const struct ctr_reading *reading)
{
    struct cell cell = statistic_cell(statistic, row->row.series, reading);

    if (cell.type == CELL_INTEGER && !cell.unit && cell.integer >= 1000000)
        cell = REAL_CELL(CELL_REAL, (double)cell.integer);
    return cell_text(cell);
}

/* With no reading, the line has the statistics' names. */
static void draw_statistics(const struct screen_row *row, const char *label,
                            const struct ctr_reading *reading, struct area line)
{
    char name[CTR_STATISTIC_SIZE];

    paint_text(cut_left(&line, AXIS_WIDTH + 1), STYLE_DIM, ALIGN_LEFT, label);
    for (size_t i = 0; i < LENGTH(statistics) && line.width >= STATISTIC_WIDTH; i++)
        paint_text(cut_left(&line, STATISTIC_WIDTH), reading ? STYLE_PLAIN : STYLE_DIM, ALIGN_RIGHT,
                   reading ? statistic_text(row, statistics[i], reading)
                           : ctr_statistic_name(statistics[i], name));
}

static void draw_observations(const struct screen_row *row, struct area area)
{
    const struct ctr_reading *reading =
        row_reading(&row->row) ? row_reading(&row->row) : &row->row.series->reading;
    char covered[NUMBER_SIZE], label[NUMBER_SIZE + 8];

    snprintf(label, sizeof(label), "last %s",
             format_duration(covered, (double)row->row.answer->increase.window));
    draw_statistics(row, "", NULL, cut_top(&area, 1));
    if (row->row.present)
        draw_statistics(row, "in all", row->row.present, cut_top(&area, 1));
    if (row->row.increase)
        draw_statistics(row, label, row->row.increase, cut_top(&area, 1));
    draw_distribution(row, reading->distribution, area);
}

void draw_details(struct screen_view *view, const struct screen_row *row, struct area area)
{
    draw_title(row, cut_top(&area, 1));
    draw_help(row, &area);
    if (ctr_has_distribution(row->row.series->kind) && !view->past.step)
        draw_observations(row, area);
    else
        draw_history(view, row, area);
}
