/* Puts text and bars on the screen, in whatever locale and at whatever size. */
#ifndef CTR_WATCH_SCREEN_PAINT_H
#define CTR_WATCH_SCREEN_PAINT_H

#include "common/base/text.h"
#include "common/print/bars.h"
#include "common/print/output.h"
#include "snapshot/filter.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_BAR,
    STYLE_SELECTED,
    STYLE_CHART,
    STYLE_NOTICE,
};

enum align { ALIGN_LEFT, ALIGN_RIGHT };

/* Part of the screen. Drawing is clipped to it. */
struct area {
    int top, left, height, width;
};

/* Call once the terminal is open. */
void paint_prepare(bool colour);

/* Cuts columns or lines off an area's start, and returns them. */
struct area cut_left(struct area *area, int width);
struct area cut_top(struct area *area, int height);

/* Fills an area's first line with UTF-8 text. What does not fit loses its middle. */
void paint_text(struct area area, enum style style, enum align align, const char *text);

/* Puts text at an area's start, and cuts it off the area. */
void put_word(struct area *area, enum style style, const char *text);

/* Draws a bar for each column, from low to high over the area's height. NAN leaves a blank. */
void put_bars(struct area area, enum style style, const float *values, float low, float high);

/* A cell as a terminal shows it, or "" for an empty one. It lasts until the next call. */
const char *cell_text(struct cell cell);

/*
 * Adds a name, shortened to a width, with an ellipsis for each part that is left out. It keeps the
 * parts that tell it from some others, among which it may be.
 */
void text_add_shortened(struct text *text, const char *name, const struct ctr_words *others,
                        size_t width);

#endif
