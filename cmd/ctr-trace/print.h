/* Prints events in each format. */
#ifndef CTR_TRACE_PRINT_H
#define CTR_TRACE_PRINT_H

#include "common/print/output.h"
#include "ctr-trace/event.h"

extern const struct column event_columns[];

void print_begin(struct output *output);
void print_events(struct output *output, const struct trace_event *events, size_t count);
void print_end(struct output *output);

#endif
