/* Draws the list of series, with as many columns as the terminal has room for. */
#include "common/base/list.h"
#include "common/base/numbers.h"
#include "ctr-watch/screen/paint.h"
#include "ctr-watch/screen/view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define GAP 2
#define NUMBER_WIDTH 7
#define MOST_PROGRAM_WIDTH 20
#define LEAST_NAME_WIDTH 20
#define LEAST_HISTORY_WIDTH 10

enum { PROGRAM, NAME, VALUE, RATE, P99, HISTORY, FIELDS };

static const char *const headings[FIELDS] = {"PROGRAM", "NAME", "VALUE", "RATE", "P99", "HISTORY"};

static const char *field_text(const struct screen_row *row, int field)
{
    switch (field) {
    case PROGRAM:
        return row->trail->program;
    case NAME:
        return row->trail->name;
    case VALUE:
        if (!row->row.present && !row->row.series->is_derived)
            return "ended";
        return cell_text(watch_cell(&row->row, "VALUE"));
    case RATE:
        return cell_text(watch_cell(&row->row, "RATE"));
    case P99:
        return cell_text(watch_cell(&row->row, "P99"));
    default:
        return "";
    }
}

/* Without a window, P99 is that of a whole life, unlike the rate beside it. */
static const char *heading_of(const struct screen_view *view, int field)
{
    return field == P99 && !view->watch->answer.windowed ? "P99 EVER" : headings[field];
}

/* The widths that would fit the rows in sight. A heading needs one more, for its arrow. */
static void measure(const struct screen_view *view, size_t last, int widths[FIELDS])
{
    for (int field = 0; field < FIELDS; field++)
        widths[field] = field < VALUE ? (int)strlen(headings[field]) + 1 : NUMBER_WIDTH;
    widths[P99] = 0;
    widths[HISTORY] = LEAST_HISTORY_WIDTH;
    for (size_t i = view->first; i < last; i++) {
        const struct screen_row *row = &view->rows.items[i];

        for (int field = PROGRAM; field <= VALUE; field++)
            widths[field] = MAX(widths[field], (int)text_width(field_text(row, field)));
        if (ctr_has_distribution(row->row.series->kind))
            widths[P99] = MAX(NUMBER_WIDTH, (int)strlen(heading_of(view, P99)) + 1);
    }
    widths[PROGRAM] = MIN(widths[PROGRAM], MOST_PROGRAM_WIDTH);
}

static int spare_width(const int widths[FIELDS], int total)
{
    for (int field = 0; field < FIELDS; field++)
        total -= widths[field] ? widths[field] + GAP : 0;
    return total + GAP;
}

/* Names shrink first, down to a point; then fields go, the least needed first. */
static void fit(int widths[FIELDS], int total)
{
    static const int expendable[] = {HISTORY, P99, PROGRAM};
    int name = widths[NAME];

    widths[NAME] = MIN(name, LEAST_NAME_WIDTH);
    for (size_t i = 0; i < LENGTH(expendable) && spare_width(widths, total) < 0; i++)
        widths[expendable[i]] = 0;
    if (widths[NAME] + spare_width(widths, total) < LEAST_NAME_WIDTH / 2)
        widths[RATE] = 0;
    widths[NAME] = MAX(1, MIN(name, widths[NAME] + spare_width(widths, total)));
    if (widths[HISTORY])
        widths[HISTORY] = MIN(TRAIL_POINTS, widths[HISTORY] + spare_width(widths, total));
}

static struct area cut_field(struct area *line, int width)
{
    struct area field = cut_left(line, width);

    cut_left(line, width ? GAP : 0);
    return field;
}

static enum align align_of(int field)
{
    return field >= VALUE && field <= P99 ? ALIGN_RIGHT : ALIGN_LEFT;
}

/* Points the way that values go, down the list. */
static const char *order_arrow(const struct output *output, int field)
{
    if (!output->order || strcmp(output->order->name, headings[field]) != 0)
        return "";
    return (field >= VALUE) != output->reversed ? glyph("▼", "v") : glyph("▲", "^");
}

static void draw_headings(const struct screen_view *view, const int widths[FIELDS],
                          struct area line)
{
    char heading[NUMBER_SIZE];

    paint_text(line, STYLE_BAR, ALIGN_LEFT, "");
    for (int field = 0; field < FIELDS; field++) {
        snprintf(heading, sizeof(heading), "%s%s", heading_of(view, field),
                 order_arrow(view->output, field));
        paint_text(cut_field(&line, widths[field]), STYLE_BAR, align_of(field), heading);
    }
}

static void draw_sparkline(struct screen_view *view, const struct screen_row *row, struct area area)
{
    struct trails *trails = shown_trails(view);
    float points[TRAIL_POINTS], low, high;

    trail_points(trails, trail_of(trails, &row->row), points, area.width);
    find_range(points, area.width, &low, &high);
    put_bars(area, STYLE_CHART, points, low, high);
}

static enum style style_of(const struct screen_view *view, size_t index)
{
    if (index == view->cursor)
        return STYLE_SELECTED;
    if (view->trails.newest && trail_is_idle(&view->trails, view->rows.items[index].trail))
        return STYLE_DIM;
    return STYLE_PLAIN;
}

static void draw_row(struct screen_view *view, size_t index, const struct ctr_words *names,
                     const int widths[FIELDS], struct area line)
{
    const struct screen_row *row = &view->rows.items[index];
    enum style style = style_of(view, index);
    struct area text = line;
    struct text name = {0};

    /* The selection's colours stop before the sparkline, which in reverse would hang down. */
    if (widths[HISTORY])
        text.width -= spare_width(widths, line.width) + widths[HISTORY] + 1;
    paint_text(text, style, ALIGN_LEFT, "");
    text_add_shortened(&name, row->trail->name, names, widths[NAME]);
    for (int field = 0; field < HISTORY; field++)
        paint_text(cut_field(&line, widths[field]), style, align_of(field),
                   field == NAME ? name.data : field_text(row, field));
    draw_sparkline(view, row, cut_field(&line, widths[HISTORY]));
    text_release(&name);
}

static void draw_rows(struct screen_view *view, size_t last, const int widths[FIELDS],
                      struct area area)
{
    struct ctr_words names = {0};
    struct rows in_sight = {0};

    for (size_t i = view->first; i < last; i++) {
        APPEND(&names, view->rows.items[i].trail->name);
        APPEND(&in_sight, view->rows.items[i].row);
    }
    past_fetch(&view->past, view->watch, &in_sight);
    for (size_t i = view->first; i < last; i++)
        draw_row(view, i, &names, widths, cut_top(&area, 1));
    free(names.items);
    free(in_sight.items);
}

static void scroll_to_cursor(struct screen_view *view)
{
    size_t count = view->rows.count;

    view->first = MIN(view->first, count > view->page ? count - view->page : 0);
    view->first = MIN(view->first, view->cursor);
    if (view->cursor >= view->first + view->page)
        view->first = view->cursor + 1 - view->page;
}

static const char *why_empty(const struct screen_view *view)
{
    if (!view->watch->rows.count)
        return "Waiting for series to appear.";
    return view->filter.length ? "No series passes the filter: Esc clears it."
                               : "All series are idle: i shows them.";
}

void draw_list(struct screen_view *view, struct area area)
{
    struct area heading = cut_top(&area, 1);
    int widths[FIELDS];

    view->page = MAX(area.height, 1);
    scroll_to_cursor(view);
    size_t last = MIN(view->rows.count, view->first + view->page);

    measure(view, last, widths);
    fit(widths, area.width);
    draw_headings(view, widths, heading);
    if (!view->rows.count)
        paint_text(area, STYLE_DIM, ALIGN_LEFT, why_empty(view));
    draw_rows(view, last, widths, area);
}
