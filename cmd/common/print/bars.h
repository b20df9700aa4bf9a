/* Drawing with characters: bars, for charts and sparklines. Outside a UTF-8 locale it is ASCII. */
#ifndef COMMON_PRINT_BARS_H
#define COMMON_PRINT_BARS_H

#include <stdbool.h>
#include <stddef.h>

bool locale_is_utf8(void);

/* The first in a UTF-8 locale, and the second in any other. */
const char *glyph(const char *in_unicode, const char *in_ascii);

/* How many heights a bar has within one line. */
#define BAR_STEPS 8

/* One line's part of a bar: from a space, for 0 steps or fewer, to a full block for BAR_STEPS. */
const char *bar_glyph(int steps);

/*
 * A value's height out of so many steps; 0 for NAN. Any value has a foot, and any above low has
 * more, so that a little differs from nothing.
 */
int bar_height(double value, double low, double high, int steps);

/* The range of some values, taking in zero. False if all are NAN. */
bool find_range(const float *values, size_t count, float *low, float *high);

#endif
