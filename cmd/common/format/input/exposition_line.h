/*
 * One line of Prometheus's text format or of OpenMetrics, taken apart in place. It takes the quoted
 * names of Prometheus 3 too, and passes over exemplars.
 */
#ifndef COMMON_FORMAT_INPUT_EXPOSITION_LINE_H
#define COMMON_FORMAT_INPUT_EXPOSITION_LINE_H

#include "common/base/list.h"
#include "snapshot/error.h"
#include "snapshot/value.h"

struct exposed_number {
    ctr_value billionths; /* an infinity, or what is too large, is at the end of the range */
    bool is_finite, is_nan;
};

/* A zeroed one may be used for line after line. Free labels.items at the end. */
struct exposition_line {
    bool is_open_metrics; /* the caller sets this */

    enum { LINE_COMMENT, LINE_HELP, LINE_TYPE, LINE_SAMPLE } type;
    const char *name; /* NULL for a comment */
    const char *text; /* the help, or the word for the type */

    LIST(const char *) labels; /* key, value, ..., NULL; sorted, and without empty ones */
    struct exposed_number value;
    ctr_value timestamp; /* in billionths of the format's unit; 0 if there is none */
};

/* The text has no space around it. The line points into it. */
int exposition_line_parse(struct exposition_line *line, char *text, struct ctr_error *error);

/* Takes a label off a sample, and returns its value; or NULL. */
const char *exposition_line_take_label(struct exposition_line *line, const char *key);

int exposed_number_parse(const char *text, struct exposed_number *number, struct ctr_error *error);

#endif
