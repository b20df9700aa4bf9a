/*
 * From the top: the range of time, the marks' labels, a panel and a legend for each unit, and the
 * warnings. Colours are attributes, since mail readers and trackers strip style sheets; the one
 * sheet only darkens the page for a reader who prefers that. No font's widths are known, so text
 * is laid out by a generous guess.
 */
#include "ctr-get/svg.h"

#include "common/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define WIDTH 960
#define EDGE 16 /* the blank border */
#define RIGHT (WIDTH - 2.5 * EDGE)
#define PANEL_HEIGHT 220
#define LINE_HEIGHT 18
#define LETTER_WIDTH 7.2
#define SWATCH_WIDTH 24
#define MARK_ROWS 3
#define LONGEST_MARK 40 /* in letters */

/* Each can be seen on white and on near black. A second round of them is dashed. */
static const char *const colours[] = {"#2a7de1", "#e8710a", "#1a9e55", "#e03a3e",
                                      "#9b5de5", "#12a5b8", "#e85aad", "#a3900a",
                                      "#7c8794", "#a9663c", "#72b01d", "#5d5fe0"};

#define MOST_CURVES (2 * LENGTH(colours))

#define INK "class=\"ink\" fill=\"#24292f\""
#define RULE "class=\"rule\" stroke=\"#dde1e6\""
#define GREY "#808890"

static const char dark_style[] = "<style>@media (prefers-color-scheme: dark) {"
                                 " .page { fill: #14181d } .ink { fill: #dfe4ea }"
                                 " .rule { stroke: #333a42 } }</style>\n";

struct panel {
    struct axis_unit unit;
    double low, high;
    struct value_axis axis;
};

struct drawing {
    const struct plot *plot;
    struct text body;
    struct time_axis times;
    double left; /* of the panels */
    double y;    /* where the next thing goes */
};

static double x_of(const struct drawing *drawing, int64_t time)
{
    const struct plot *plot = drawing->plot;
    double share = (double)(time - plot->since) / (double)MAX(1, plot->until - plot->since);

    return drawing->left + MAX(0, MIN(1, share)) * (RIGHT - drawing->left);
}

/* For the panel that is being drawn. */
static double y_of(const struct drawing *drawing, const struct panel *panel, double value)
{
    double low = panel->axis.ticks[0], high = panel->axis.ticks[panel->axis.count - 1];

    return drawing->y + PANEL_HEIGHT * (high - value) / (high - low);
}

/* Adds words as they will show, cut to so many letters. Returns their width. */
static double shorten(struct text *shown, const char *words, size_t most_letters)
{
    text_add(shown, "");
    text_add_printable(shown, words);
    if (text_width(shown->data) > most_letters) {
        while (text_width(shown->data) >= most_letters)
            text_erase_last(shown);
        text_add(shown, "…");
    }
    return LETTER_WIDTH * (double)text_width(shown->data);
}

static void add_words(struct drawing *drawing, double x, double y, const char *anchor,
                      const char *words)
{
    text_printf(&drawing->body, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" " INK ">", x, y,
                anchor);
    text_add_xml(&drawing->body, words);
    text_add(&drawing->body, "</text>\n");
}

/* As many lines as it takes, broken at spaces. */
static void add_paragraph(struct drawing *drawing, const char *words)
{
    size_t room = (size_t)((WIDTH - 2 * EDGE) / LETTER_WIDTH);
    struct text line = {0};

    while (*words) {
        size_t length = strlen(words);
        const char *space = length > room ? memrchr(words, ' ', room) : NULL;

        if (space)
            length = space + 1 - words;
        text_add_bytes(&line, words, length);
        drawing->y += LINE_HEIGHT;
        add_words(drawing, EDGE, drawing->y, "start", line.data);
        text_clear(&line);
        words += length;
    }
    text_release(&line);
}

static void add_local_time(struct text *text, int64_t time)
{
    char words[NUMBER_SIZE];
    struct tm parts;

    localtime_r(&(time_t){time / SECOND}, &parts);
    strftime(words, sizeof(words), "%Y-%m-%d %H:%M:%S %Z", &parts);
    text_add(text, words);
}

/* A label goes in the first row that has room for it. The others are counted, and have tooltips. */
static size_t add_mark_labels(struct drawing *drawing)
{
    double taken[MARK_ROWS] = {0}; /* how far along each row is */
    size_t rows = 0, unlabelled = 0;
    struct text label = {0};

    each_pointer(mark, drawing->plot->marks) {
        double width = shorten(&label, mark->text, LONGEST_MARK), x = x_of(drawing, mark->time);
        bool is_to_left = x + 4 + width > WIDTH;
        double start = is_to_left ? x - 4 - width : x;
        size_t row = 0;

        while (row < MARK_ROWS && taken[row] > start)
            row++;
        if (row < MARK_ROWS) {
            double y = drawing->y + LINE_HEIGHT * (double)(row + 1);

            text_printf(&drawing->body, "<path d=\"M%.1f %.1fv14\" stroke=\"" GREY "\"/>\n", x,
                        y - 11);
            add_words(drawing, is_to_left ? x - 4 : x + 4, y, is_to_left ? "end" : "start",
                      label.data);
            taken[row] = start + width + 12;
            rows = MAX(rows, row + 1);
        } else {
            unlabelled++;
        }
        text_clear(&label);
    }
    drawing->y += LINE_HEIGHT * (double)rows;
    text_release(&label);
    return unlabelled;
}

static void add_axes(struct drawing *drawing, const struct panel *panel)
{
    for (size_t i = 0; i < panel->axis.count; i++) {
        double y = y_of(drawing, panel, panel->axis.ticks[i]);

        text_printf(&drawing->body, "<path d=\"M%.1f %.1fH%.1f\" " RULE "/>\n", drawing->left, y,
                    RIGHT);
        add_words(drawing, drawing->left - 8, y + 4, "end", panel->axis.labels[i]);
    }
    for (size_t i = 0; i < drawing->times.count; i++) {
        double x = x_of(drawing, drawing->times.ticks[i]);

        text_printf(&drawing->body, "<path d=\"M%.1f %.1fv%d\" " RULE "/>\n", x, drawing->y,
                    PANEL_HEIGHT + 4);
        add_words(drawing, x, drawing->y + PANEL_HEIGHT + LINE_HEIGHT, "middle",
                  drawing->times.labels[i]);
    }
}

static void add_gaps_and_marks(struct drawing *drawing)
{
    struct text *body = &drawing->body;

    each_pointer(gap, drawing->plot->gaps) {
        double x = x_of(drawing, gap->since), width = MAX(1, x_of(drawing, gap->until) - x);
        char length[NUMBER_SIZE];

        text_printf(body,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"" GREY
                    "\" fill-opacity=\"0.22\"><title>no samples for %s</title></rect>\n",
                    x, drawing->y, width, PANEL_HEIGHT,
                    format_duration(length, (double)(gap->until - gap->since)));
    }
    each_pointer(mark, drawing->plot->marks) {
        text_printf(body, "<path d=\"M%.1f %.1fv%d\" stroke=\"" GREY "\" stroke-dasharray=\"3 3\">",
                    x_of(drawing, mark->time), drawing->y - 8, PANEL_HEIGHT + 8);
        text_add(body, "<title>");
        text_add_xml(body, mark->text);
        text_add(body, "</title></path>\n");
    }
}

/* Each point's band is a bar, back to the point before. Those that touch are one shape. */
static void add_band(struct drawing *drawing, const struct panel *panel, size_t index)
{
    const struct curve *curve = &drawing->plot->curves.items[index];
    const struct plot_point *points = curve->points.items;
    struct text *body = &drawing->body;

    for (size_t first = 1, end; first < curve->points.count; first = end + 1) {
        for (end = first; end < curve->points.count && !isnan(points[end].low);)
            end++;
        if (end == first)
            continue;
        text_printf(body, "<path fill=\"%s\" fill-opacity=\"0.2\" d=\"M%.1f %.1f",
                    colours[index % LENGTH(colours)], x_of(drawing, points[first - 1].time),
                    y_of(drawing, panel, points[first].low));
        for (size_t i = first; i < end; i++)
            text_printf(body, "V%.1fH%.1f", y_of(drawing, panel, points[i].high),
                        x_of(drawing, points[i].time));
        for (size_t i = end; i-- > first;)
            text_printf(body, "V%.1fH%.1f", y_of(drawing, panel, points[i].low),
                        x_of(drawing, points[i - 1].time));
        text_add(body, "z\"/>\n");
    }
}

/* Leaves the path's data open. */
static void open_stroke(struct text *body, size_t index)
{
    text_printf(body,
                "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.6\" stroke-linecap=\"round\" "
                "stroke-linejoin=\"round\"%s d=\"",
                colours[index % LENGTH(colours)],
                index < LENGTH(colours) ? "" : " stroke-dasharray=\"5 4\"");
}

static void add_curve(struct drawing *drawing, const struct panel *panel, size_t index)
{
    const struct curve *curve = &drawing->plot->curves.items[index];
    bool is_joined = false;

    open_stroke(&drawing->body, index);
    each_pointer(point, curve->points) {
        /* A little stroke of its own shows a point that has no neighbours. */
        if (!isnan(point->value))
            text_printf(&drawing->body, is_joined ? "L%.1f %.1f" : "M%.1f %.1fh-1h1",
                        x_of(drawing, point->time), y_of(drawing, panel, point->value));
        is_joined = !isnan(point->value);
    }
    text_add(&drawing->body, "\"><title>");
    text_add_xml(&drawing->body, curve->title);
    text_add(&drawing->body, "</title></path>\n");
}

static bool is_in_panel(const struct curve *curve, const struct panel *panel)
{
    return curve->unit.measure == panel->unit.measure &&
           curve->unit.per_second == panel->unit.per_second;
}

static void add_legend(struct drawing *drawing, const struct panel *panel)
{
    size_t room = (size_t)((RIGHT - drawing->left - SWATCH_WIDTH) / LETTER_WIDTH);
    double column = 0, x = INFINITY;
    struct text title = {0};

    each_pointer(curve, drawing->plot->curves) {
        double width = SWATCH_WIDTH + shorten(&title, curve->title, room);

        if (is_in_panel(curve, panel))
            column = MAX(column, width);
        text_clear(&title);
    }
    for (size_t i = 0; i < drawing->plot->curves.count; i++) {
        const struct curve *curve = &drawing->plot->curves.items[i];

        if (!is_in_panel(curve, panel))
            continue;
        if (x + column > WIDTH) {
            x = drawing->left;
            drawing->y += LINE_HEIGHT;
        }
        open_stroke(&drawing->body, i);
        text_printf(&drawing->body, "M%.1f %.1fh16m0 1.5h-16\"/>\n", x, drawing->y - 5);
        shorten(&title, curve->title, room);
        add_words(drawing, x + SWATCH_WIDTH, drawing->y, "start", title.data);
        text_clear(&title);
        x += column + EDGE;
    }
    text_release(&title);
}

static void add_panel(struct drawing *drawing, const struct panel *panel)
{
    const struct plot *plot = drawing->plot;

    drawing->y += EDGE;
    add_axes(drawing, panel);
    add_gaps_and_marks(drawing);
    for (size_t i = 0; i < plot->curves.count; i++)
        if (is_in_panel(&plot->curves.items[i], panel))
            add_band(drawing, panel, i);
    for (size_t i = 0; i < plot->curves.count; i++)
        if (is_in_panel(&plot->curves.items[i], panel))
            add_curve(drawing, panel, i);
    drawing->y += PANEL_HEIGHT + LINE_HEIGHT + 4;
    add_legend(drawing, panel);
}

/* Comparisons pass over NAN, as fmin() would. That is in libm, which ctr-get does not load. */
static void widen(double *low, double *high, const struct curve *curve)
{
    each_pointer(point, curve->points) {
        const double values[] = {point->low, point->value, point->high};

        for (size_t i = 0; i < LENGTH(values); i++) {
            if (values[i] < *low)
                *low = values[i];
            if (values[i] > *high)
                *high = values[i];
        }
    }
}

/* Returns how many there are: one for each unit. */
static size_t find_panels(struct panel *panels, const struct plot *plot)
{
    size_t count = 0;

    each_pointer(curve, plot->curves) {
        struct panel *panel = panels;

        while (panel < panels + count && !is_in_panel(curve, panel))
            panel++;
        if (panel == panels + count)
            panels[count++] = (struct panel){curve->unit, INFINITY, -INFINITY};
        widen(&panel->low, &panel->high, curve);
    }
    for (struct panel *panel = panels; panel < panels + count; panel++)
        choose_value_axis(&panel->axis, panel->unit, panel->low, panel->high);
    return count;
}

static int compare_heights(const void *left, const void *right)
{
    double low = INFINITY, a = -INFINITY, b = -INFINITY;

    widen(&low, &a, left);
    widen(&low, &b, right);
    return (a < b) - (a > b);
}

static void add_heading(struct drawing *drawing)
{
    const struct plot *plot = drawing->plot;
    struct text line = {0};
    bool has_band = false;

    each_pointer(curve, plot->curves)
        each_pointer(point, curve->points)
            has_band |= point->low < point->high;
    add_local_time(&line, plot->since);
    text_add(&line, " to ");
    add_local_time(&line, plot->until);
    if (has_band)
        text_add(&line, ". Bands run from min to max");
    if (plot->gaps.count)
        text_add(&line, ". Grey has no samples");
    add_paragraph(drawing, line.data);
    text_release(&line);
}

static void add_footnotes(struct drawing *drawing, size_t undrawn, size_t unlabelled)
{
    struct text line = {0};

    drawing->y += 4;
    if (undrawn)
        text_printf(&line, "Lower series that are not drawn: %zu. ", undrawn);
    if (unlabelled)
        text_printf(&line, "Marks with no room for a label: %zu.", unlabelled);
    if (line.length)
        add_paragraph(drawing, line.data);
    each_item(warning, drawing->plot->warnings) {
        text_clear(&line);
        text_printf(&line, "Warning: %s", warning);
        add_paragraph(drawing, line.data);
    }
    text_release(&line);
}

void text_add_svg(struct text *text, struct plot *plot)
{
    struct plot drawn = *plot;
    struct drawing drawing = {&drawn, .y = 4};
    struct panel *panels = allocate(MOST_CURVES, sizeof(*panels));

    if (plot->curves.count > MOST_CURVES) {
        qsort(plot->curves.items, plot->curves.count, sizeof(struct curve), compare_heights);
        drawn.curves.count = MOST_CURVES;
    }
    size_t panel_count = find_panels(panels, &drawn), widest = 4;

    for (size_t i = 0; i < panel_count; i++)
        for (size_t j = 0; j < panels[i].axis.count; j++)
            widest = MAX(widest, strlen(panels[i].axis.labels[j]));
    drawing.left = EDGE + 8 + LETTER_WIDTH * (double)widest;
    choose_time_axis(&drawing.times, plot->since, plot->until);

    add_heading(&drawing);
    size_t unlabelled = add_mark_labels(&drawing);

    for (size_t i = 0; i < panel_count; i++)
        add_panel(&drawing, &panels[i]);
    add_footnotes(&drawing, plot->curves.count - drawn.curves.count, unlabelled);

    int height = (int)drawing.y + EDGE;

    text_printf(text,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n%s"
                "<rect class=\"page\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                WIDTH, height, WIDTH, height, dark_style, drawing.body.data);
    text_release(&drawing.body);
    free(panels);
}

void plot_release(struct plot *plot)
{
    each_pointer(curve, plot->curves)
        free(curve->points.items);
    free(plot->curves.items);
    free(plot->marks.items);
    free(plot->gaps.items);
    free(plot->warnings.items);
}
