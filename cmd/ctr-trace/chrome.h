/* Events in the Trace Event format, which Perfetto and chrome://tracing open. */
#ifndef CTR_TRACE_CHROME_H
#define CTR_TRACE_CHROME_H

#include "common/base/text.h"
#include "ctr-trace/event.h"

void chrome_begin(struct text *text);
void chrome_add(struct text *text, const struct trace_event *event);
void chrome_end(struct text *text);

#endif
