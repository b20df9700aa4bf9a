/* Draws a series over time, in text. */
#include "ctr-get/get.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/numbers.h"
#include "common/print/bars.h"

#include <stdlib.h>
#include <sys/param.h>

#define HEIGHT 6
#define USUAL_MARGIN 10 /* for the labels of the lowest and the highest number */
#define WIDEST_BAR 4
#define TIME_WIDTH 19 /* to the second */

struct point {
    int64_t time;
    struct cell cell; /* a number, or empty */
    bool gap, mark;
};

struct chart {
    struct point *bars;
    size_t width;
    struct cell low, high;
    int margin; /* for their labels */
};

static void find_extremes(struct chart *chart, const struct point *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &points[i].cell;

        if (cell->type != CELL_EMPTY && (!chart->low.type || compare_cells(cell, &chart->low) < 0))
            chart->low = *cell;
        if (compare_cells(cell, &chart->high) > 0)
            chart->high = *cell;
    }
}

static int label_width(const struct cell *cell)
{
    struct text label = {0};

    text_add_cell(&label, cell, true, true);
    int width = (int)text_width(label.data);

    text_release(&label);
    return width;
}

static int room_for_bars(FILE *file, int margin)
{
    int columns = terminal_width(file) ? (int)terminal_width(file) : 80;

    return MAX(1, columns - margin - 3);
}

int chart_width(FILE *file)
{
    return room_for_bars(file, USUAL_MARGIN);
}

/* A bar is the highest of its points, so that no spike is lost. */
static void make_bars(struct chart *chart, const struct point *points, size_t count, size_t room)
{
    size_t stretch = MIN(room / count, WIDEST_BAR);

    chart->width = stretch ? stretch * count : room;
    chart->bars = allocate(chart->width, sizeof(*chart->bars));
    for (size_t x = 0; x < chart->width; x++) {
        struct point *bar = &chart->bars[x];
        size_t i = x * count / chart->width;

        do {
            if (compare_cells(&points[i].cell, &bar->cell) > 0)
                bar->cell = points[i].cell;
            if (points[i].gap)
                bar->gap = true;
            if (points[i].mark && (!stretch || x % stretch == 0))
                bar->mark = true;
        } while (++i < (x + 1) * count / chart->width);
    }
}

static void add_chart_line(struct text *text, const struct chart *chart, int line, int top)
{
    const struct cell *label = line == top ? &chart->high : &chart->low;
    double low = cell_real(&chart->low), high = cell_real(&chart->high);

    if (line == top || line == 0) {
        text_printf(text, "%*s", chart->margin - label_width(label), "");
        text_add_cell(text, label, true, true);
    } else {
        text_printf(text, "%*s", chart->margin, "");
    }
    text_printf(text, " %s", glyph("│", "|"));
    for (size_t x = 0; x < chart->width; x++) {
        int height = bar_height(cell_real(&chart->bars[x].cell), low, high, HEIGHT * BAR_STEPS);

        text_add(text, bar_glyph(height - line * BAR_STEPS));
    }
    text_add_char(text, '\n');
}

static const char *axis_glyph(const struct point *bar)
{
    if (bar->mark)
        return "^";
    return bar->gap ? " " : glyph("─", "-");
}

static void add_axis(struct text *text, const struct chart *chart, int64_t first, int64_t last)
{
    char time[NUMBER_SIZE];
    int space = (int)chart->width - 2 * (TIME_WIDTH + 1);

    text_printf(text, "%*s", chart->margin + 2, "");
    for (const struct point *bar = chart->bars; bar < chart->bars + chart->width; bar++)
        text_add(text, axis_glyph(bar));
    text_printf(text, "\n%*s%.*sZ", chart->margin + 2, "", TIME_WIDTH, format_time(time, first));
    text_printf(text, "%*s%.*sZ\n", MAX(space, 2), "", TIME_WIDTH, format_time(time, last));
}

static void draw_chart(const struct output *output, const char *title, const struct point *points,
                       size_t count)
{
    struct chart chart = {0};
    struct text text = {0};

    find_extremes(&chart, points, count);
    if (!count || chart.high.type == CELL_EMPTY)
        return;
    int low_width = label_width(&chart.low), high_width = label_width(&chart.high);
    int top = compare_cells(&chart.low, &chart.high) ? HEIGHT - 1 : 0;

    chart.margin = MAX(low_width, high_width);
    make_bars(&chart, points, count, room_for_bars(output->file, chart.margin));
    text_add_char(&text, '\n');
    text_add_printable(&text, title);
    text_add_char(&text, '\n');
    for (int line = top; line >= 0; line--)
        add_chart_line(&text, &chart, line, top);
    add_axis(&text, &chart, points[0].time, points[count - 1].time);
    text_write(&text, output->file);
    text_release(&text);
    free(chart.bars);
}

static void draw_item(const struct get_options *options, const struct number_lines *lines,
                      size_t item, const char *const *labels)
{
    LIST(struct point) points = {0};
    struct text title = {0};
    bool marked = false;

    each_pointer(line, lines->list) {
        /* Only the first line of each step has its marks. */
        if (line->note && !line->gap)
            marked = true;
        if (!line->gap && ctr_labels_compare(line->labels, labels) != 0)
            continue;
        APPEND(&points, (struct point){line->time, line->numbers[item], line->gap, marked});
        marked = false;
    }
    text_add_title(&title, options, item, labels);
    if (options->rate && item_selector(options, item))
        text_add(&title, ", per second");
    draw_chart(&options->output, title.data, points.items, points.count);
    text_release(&title);
    free(points.items);
}

void draw_charts(const struct get_options *options, const struct number_lines *lines)
{
    struct label_sets groups = {0};

    list_groups(&groups, lines);
    each_item(labels, groups)
        for (size_t item = 0; item < item_count(options); item++)
            draw_item(options, lines, item, labels);
    free(groups.items);
}
