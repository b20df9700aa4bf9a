/* Draws numbers over time as SVG. It knows nothing of series or requests. */
#ifndef CTR_GET_SVG_H
#define CTR_GET_SVG_H

#include "common/base/list.h"
#include "common/base/text.h"
#include "ctr-get/axis.h"

/* About how many points a curve has room for. */
#define SVG_STEPS 450

struct plot_point {
    int64_t time;
    double value;     /* NAN breaks the curve */
    double low, high; /* of a band over the time since the point before; or NAN */
};

struct curve {
    const char *title;
    struct axis_unit unit; /* curves of one unit share a panel */
    LIST(struct plot_point) points;
};

struct plot_mark {
    int64_t time;
    const char *text;
};

struct plot_gap {
    int64_t since, until;
};

/* Its text may be any bytes. Points and marks are oldest first. */
struct plot {
    int64_t since, until;
    LIST(struct curve) curves;
    LIST(struct plot_mark) marks;
    LIST(struct plot_gap) gaps;
    LIST(const char *) warnings; /* which must go wherever the picture does */
};

/*
 * Adds a whole document, with no script and no reference to any other. Where there are too many
 * curves to tell apart it draws the highest, and says so. That may reorder them.
 */
void text_add_svg(struct text *text, struct plot *plot);

/* Frees its lists, but none of its text. */
void plot_release(struct plot *plot);

#endif
