/* Bars made of characters, for charts and sparklines. Outside a UTF-8 locale they are ASCII. */
#ifndef COMMON_PRINT_BARS_H
#define COMMON_PRINT_BARS_H

#include "common/base/text.h"

/* How many heights a bar has within one line. */
#define BAR_STEPS 8

bool locale_is_utf8(void);

/* The first in a UTF-8 locale, and the second in any other. */
const char *glyph(const char *in_unicode, const char *in_ascii);

/* One line's part of a bar: a space for 0 steps or fewer, and a full block for BAR_STEPS or more.
 */
const char *bar_glyph(int steps);

/*
 * A value's height out of so many steps; 0 for NAN. Any value has a foot, and any above low has
 * more, so that a little differs from nothing.
 */
int bar_height(double value, double low, double high, int steps);

/* The range of some values, taking in zero. False if all are NAN. */
bool find_range(const float *values, size_t count, float *low, float *high);

/* One line of bars, scaled to the values' range. */
void text_add_sparkline(struct text *text, const float *values, size_t count);

#endif
