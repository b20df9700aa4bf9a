/* What a timer needs before its first span. */
#ifndef CTR_WRITE_TIMER_H
#define CTR_WRITE_TIMER_H

#include "format/layout.h"

/* Calibrates the clock and the cost of a span, once. header may be NULL. May set errno. */
void ctr_timer_prepare(struct ctr_layout_header *header);

#endif
