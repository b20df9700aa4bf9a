/*
 * Spans that were open across a fork() or a ctr_detach().
 *
 * After a fork both processes have the span, and either or both may end it. It must still be closed
 * once and recorded once, so they agree through shared memory on who does which. After a detach the
 * span is open in an arena that the process has left, so it must not be closed in the new one.
 *
 * Each such event starts a new era, and a span carries the era in which it began.
 */
#ifndef CTR_WRITE_INHERITED_H
#define CTR_WRITE_INHERITED_H

#include <libcounter.h>

#include "write/atomic.h"

/* In the high half, as it is in a span's switches. */
extern __attribute__((visibility("hidden"))) uint64_t ctr_era;

enum ctr_span_duty {
    CTR_CLOSE = 1 << 0,  /* take it off its timer's open spans */
    CTR_RECORD = 1 << 1, /* observe its length */
};

/* Maps the shared memory. Call it before the first span. May set errno. */
void ctr_inherited_prepare(void);

static inline bool ctr_is_inherited(const struct ctr_span *span)
{
    return span->switches >> 32 != load_relaxed(&ctr_era) >> 32;
}

/* Of some duties to an inherited span, returns those that fall to this process. */
unsigned ctr_claim_inherited(const struct ctr_span *span, unsigned duties);

void ctr_inherited_note_detach(void);

#endif
