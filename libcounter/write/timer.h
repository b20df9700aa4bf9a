/* What a timer needs before its first span. */
#ifndef CTR_WRITE_TIMER_H
#define CTR_WRITE_TIMER_H

#include "write/writer.h"

/* Calibrates the clock and the cost of a span, once. writer may be NULL. May set errno. */
void ctr_timer_prepare(struct ctr_writer *writer);

#endif
