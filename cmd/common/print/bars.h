/* Bars made of characters, for charts and sparklines. Outside a UTF-8 locale they are ASCII. */
#ifndef COMMON_PRINT_BARS_H
#define COMMON_PRINT_BARS_H

#include "common/print/glyph.h"

#include <stddef.h>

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
