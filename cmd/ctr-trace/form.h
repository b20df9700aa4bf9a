/* Text with blanks. A thread's spans of one timer differ only in their times, so they share one. */
#ifndef CTR_TRACE_FORM_H
#define CTR_TRACE_FORM_H

#include "common/print/table.h"
#include "event.h"

typedef void blank_filler(struct text *text, const struct event *event);

struct form {
    struct event model;
    struct text text;
    struct blank {
        size_t at;
        blank_filler *fill;
    } blanks[MAX_COLUMNS];
    size_t blank_count;
};

/* The form for events like this one. If its text is empty, the caller is to draw it up. */
struct form *form_for(const struct event *event);

/* Leaves a blank at the end of the text so far. */
void form_add_blank(struct form *form, blank_filler *fill);

void form_fill_in(struct text *text, const struct form *form, const struct event *event);

#endif
