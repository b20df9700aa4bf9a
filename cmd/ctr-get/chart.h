/* Draws a history in text. */
#ifndef CTR_GET_CHART_H
#define CTR_GET_CHART_H

#include "ctr-get/lines.h"

/* About how many bars a chart has room for. */
int chart_width(FILE *file);

/* A chart for each item that has any number, in each group. */
void draw_charts(const struct get_options *options, const struct number_lines *lines);

#endif
