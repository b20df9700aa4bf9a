/* Text and bars, clipped to an area. Outside a UTF-8 locale, only ASCII is drawn. */
#include "ctr-watch/screen/paint.h"

#include "format/name.h"

#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

static attr_t styles[] = {
    [STYLE_PLAIN] = A_NORMAL,     [STYLE_DIM] = A_DIM,
    [STYLE_BOLD] = A_BOLD,        [STYLE_BAR] = A_BOLD | A_UNDERLINE,
    [STYLE_SELECTED] = A_REVERSE, [STYLE_CHART] = A_NORMAL,
    [STYLE_NOTICE] = A_BOLD,
};

void paint_prepare(bool colour)
{
    if (!colour || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return;
    init_pair(STYLE_CHART, COLOR_CYAN, -1);
    init_pair(STYLE_NOTICE, COLOR_YELLOW, -1);
    styles[STYLE_CHART] |= COLOR_PAIR(STYLE_CHART);
    styles[STYLE_NOTICE] |= COLOR_PAIR(STYLE_NOTICE);
}

struct area cut_left(struct area *area, int width)
{
    struct area cut = *area;

    cut.width = MAX(0, MIN(width, area->width));
    area->left += cut.width;
    area->width -= cut.width;
    return cut;
}

struct area cut_top(struct area *area, int height)
{
    struct area cut = *area;

    cut.height = MAX(0, MIN(height, area->height));
    area->top += cut.height;
    area->height -= cut.height;
    return cut;
}

/* Characters that the terminal cannot show become question marks. */
static void text_add_showable(struct text *shown, const char *text)
{
    text_add(shown, "");
    for (size_t size; *text; text += MAX(size, 1)) {
        wchar_t character;

        size = ctr_utf8_length(text);
        if (!size || (size > 1 && !locale_is_utf8()) || mbtowc(&character, text, size) < 0 ||
            wcwidth(character) < 0)
            text_add_char(shown, '?');
        else
            text_add_bytes(shown, text, size);
    }
}

/* Returns the text's whole width. */
static int add_text(struct area area, enum align align, const char *text)
{
    struct text whole = {0}, fitted = {0};

    text_add_showable(&whole, text);
    int width = (int)text_width(whole.data);
    int indent = align == ALIGN_RIGHT ? MAX(area.width - width, 0) : 0;

    if (area.height && area.width) {
        text_add_shortened(&fitted, whole.data, &(struct ctr_words){0}, area.width);
        mvaddstr(area.top, area.left + indent, fitted.data);
    }
    text_release(&fitted);
    text_release(&whole);
    return width;
}

void paint_text(struct area area, enum style style, enum align align, const char *text)
{
    attrset(styles[style]);
    if (area.height)
        mvhline(area.top, area.left, ' ' | styles[style], area.width);
    add_text(area, align, text);
}

void put_word(struct area *area, enum style style, const char *text)
{
    attrset(styles[style]);
    cut_left(area, add_text(*area, ALIGN_LEFT, text));
}

void put_bars(struct area area, enum style style, const float *values, float low, float high)
{
    /* One step short of the top, so that sparklines do not run into each other. */
    int steps = area.height * BAR_STEPS - 1;

    for (int x = 0; x < area.width; x++) {
        int height = bar_height(values[x], low, high, steps);

        attrset(styles[height == 1 && style == STYLE_CHART ? STYLE_DIM : style]);
        for (int y = area.height; y--; height -= BAR_STEPS)
            mvaddstr(area.top + y, area.left + x, bar_glyph(height));
    }
}

const char *cell_text(struct cell cell)
{
    static struct text text;

    if (cell.type == CELL_EMPTY)
        return "";
    text_clear(&text);
    text_add_cell(&text, &cell, true, true);
    return text.data;
}
