/* Spans and marks, and how they are printed in each format. */
#ifndef CTR_TRACE_PRINT_H
#define CTR_TRACE_PRINT_H

#include "common/base/text.h"
#include "common/print/output.h"
#include "snapshot/snapshot.h"

/* A span or a mark. */
struct trace_event {
    const struct ctr_origin *origin;
    const struct ctr_series *timer; /* NULL for a mark */
    const char *name;               /* the timer as a selector, or the mark's text */
    uint64_t arena;                 /* its id */
    int64_t time;                   /* a span's start, in nanoseconds since the epoch */
    int64_t start;                  /* the same on its process's clock, by which spans nest */
    int64_t duration;
    int32_t pid, tid;
    bool preempted;
};

static inline const char *event_kind(const struct trace_event *event)
{
    if (!event->timer)
        return "mark";
    return event->preempted ? "preempted" : "span";
}

extern const struct column event_columns[];

void print_begin(struct output *output);
void print_events(struct output *output, const struct trace_event *events, size_t count);
void print_end(struct output *output);

/* For those three: the Trace Event format, which Perfetto and chrome://tracing open. */
void chrome_begin(struct text *text);
void chrome_add(struct text *text, const struct trace_event *event);
void chrome_end(struct text *text);

typedef void blank_filler(struct text *text, const struct trace_event *event);

/*
 * A line of output with blanks for its times. A thread's spans of one timer differ in nothing else,
 * so the rest of their line is formatted and escaped only once.
 */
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
