/* Turns the lines of a history into the curves of a chart. */
#ifndef CTR_GET_PLOT_H
#define CTR_GET_PLOT_H

#include "ctr-get/lines.h"
#include "ctr-get/svg.h"

/* The plot must have its marks and gaps. It gets the rest, whose text is the lines'. */
void print_svg(const struct get_options *options, struct number_lines *lines, struct plot *plot,
               const struct answer *whole);

#endif
