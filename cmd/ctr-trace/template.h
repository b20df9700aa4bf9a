/*
 * A line of output with blanks for its times. A thread's spans of one timer differ in nothing else,
 * so the rest of their line is formatted and escaped only once.
 */
#ifndef CTR_TRACE_TEMPLATE_H
#define CTR_TRACE_TEMPLATE_H

#include "common/print/output.h"
#include "ctr-trace/event.h"

typedef void blank_filler(struct text *text, const struct trace_event *event);

struct line_template {
    struct trace_event model; /* the event that it was made for */
    struct text text;
    struct template_blank {
        size_t at;
        blank_filler *fill;
    } blanks[MAX_COLUMNS];
    size_t blank_count;
};

/* The template for events like this one. If its text is empty, the caller is to write it. */
struct line_template *template_for(const struct trace_event *event);

/* Leaves a blank at the end of the text so far. */
void template_add_blank(struct line_template *template, blank_filler *fill);

void template_fill_in(struct text *text, const struct line_template *template,
                      const struct trace_event *event);

#endif
