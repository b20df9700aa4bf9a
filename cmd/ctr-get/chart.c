/* Draws a series over time, in text. */
#include "ctr-get/chart.h"

#include "common/base/memory.h"
#include "common/base/numbers.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#define HEIGHT 6
#define STEPS 8 /* of a bar, in one line */
#define WIDEST_BAR 4
#define TIME_WIDTH 19 /* to the second */

struct glyphs {
    const char *steps[STEPS + 1], *side, *axis;
};

static const struct glyphs unicode = {{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, "│", "─"};
static const struct glyphs ascii = {{" ", "_", "_", ".", ".", "=", "=", "#", "#"}, "|", "-"};

struct chart {
    const struct glyphs *glyphs;
    struct point *bars;
    size_t width;
    struct cell low, high;
    int margin; /* for their labels */
};

static const struct glyphs *choose_glyphs(void)
{
    setlocale(LC_CTYPE, "");
    return strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &unicode;
}

static double height_of(const struct cell *cell)
{
    return cell->type == CELL_REAL ? cell->real : (double)cell->integer;
}

static void find_range(struct chart *chart, const struct point *points, size_t count)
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

static size_t room_for_bars(FILE *file, int margin)
{
    struct winsize size = {0};
    int columns = ioctl(fileno(file), TIOCGWINSZ, &size) || !size.ws_col ? 80 : size.ws_col;

    return columns > margin + 3 ? columns - margin - 3 : 1;
}

/* A bar is the highest of its points, so that no spike is lost. */
static void make_bars(struct chart *chart, const struct point *points, size_t count, size_t room)
{
    size_t stretch = room / count < WIDEST_BAR ? room / count : WIDEST_BAR;

    chart->width = stretch ? stretch * count : room;
    chart->bars = allocate(chart->width, sizeof(*chart->bars));
    for (size_t x = 0; x < chart->width; x++) {
        struct point *bar = &chart->bars[x];
        size_t i = x * count / chart->width;

        do {
            if (compare_cells(&points[i].cell, &bar->cell) > 0)
                bar->cell = points[i].cell;
            bar->gap |= points[i].gap;
            bar->mark |= points[i].mark && (!stretch || x % stretch == 0);
        } while (++i < (x + 1) * count / chart->width);
    }
}

/* The lowest number has one step, so that it differs from none. */
static long steps_of(const struct chart *chart, const struct cell *cell)
{
    if (cell->type == CELL_EMPTY)
        return 0;
    double low = height_of(&chart->low), range = height_of(&chart->high) - low;

    return range > 0 ? (long)(1.5 + (height_of(cell) - low) / range * (HEIGHT * STEPS - 1)) : 1;
}

static void add_line(struct text *text, const struct chart *chart, int line, bool top)
{
    const struct cell *label = top ? &chart->high : line == 0 ? &chart->low : NULL;

    text_printf(text, "%*s", chart->margin - (label ? label_width(label) : 0), "");
    if (label)
        text_add_cell(text, label, true, true);
    text_printf(text, " %s", chart->glyphs->side);
    for (size_t x = 0; x < chart->width; x++) {
        long steps = steps_of(chart, &chart->bars[x].cell) - line * STEPS;

        text_add(text, chart->glyphs->steps[steps < 0 ? 0 : steps > STEPS ? STEPS : steps]);
    }
    text_add_char(text, '\n');
}

static void add_axis(struct text *text, const struct chart *chart, int64_t first, int64_t last)
{
    char time[NUMBER_SIZE];
    int space = (int)chart->width - 2 * (TIME_WIDTH + 1);

    text_printf(text, "%*s", chart->margin + 2, "");
    for (const struct point *bar = chart->bars; bar < chart->bars + chart->width; bar++)
        text_add(text, bar->mark ? "^" : bar->gap ? " " : chart->glyphs->axis);
    text_printf(text, "\n%*s%.*sZ", chart->margin + 2, "", TIME_WIDTH, format_time(time, first));
    text_printf(text, "%*s%.*sZ\n", space > 2 ? space : 2, "", TIME_WIDTH, format_time(time, last));
}

void draw_chart(const struct output *output, const char *title, const struct point *points,
                size_t count)
{
    struct chart chart = {.glyphs = choose_glyphs()};
    struct text text = {0};

    find_range(&chart, points, count);
    if (!count || chart.high.type == CELL_EMPTY)
        return;
    int low_width = label_width(&chart.low), high_width = label_width(&chart.high);
    int top = compare_cells(&chart.low, &chart.high) ? HEIGHT - 1 : 0;

    chart.margin = low_width > high_width ? low_width : high_width;
    make_bars(&chart, points, count, room_for_bars(output->file, chart.margin));
    text_add_char(&text, '\n');
    text_add_printable(&text, title);
    text_add_char(&text, '\n');
    for (int line = top; line >= 0; line--)
        add_line(&text, &chart, line, line == top);
    add_axis(&text, &chart, points[0].time, points[count - 1].time);
    text_write(&text, output->file);
    text_release(&text);
    free(chart.bars);
}
