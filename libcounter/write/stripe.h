/* Which stripe a thread adds to. An atomic add and an rseq add never meet on one. */
#ifndef CTR_WRITE_STRIPE_H
#define CTR_WRITE_STRIPE_H

#include "format/layout.h"

/* Where glibc's rseq area is, from the thread pointer; 0 if there is none that we can use. */
int32_t ctr_stripe_rseq_offset(void);

/* How many spare stripes take the atomic adds beside rseq ones. 0 without rseq: all are atomic. */
uint32_t ctr_stripe_spares(uint32_t stripes);

/* A stripe for an atomic add by this thread. Makes no system call. */
uint32_t ctr_stripe_for_atomic(const struct ctr_layout_header *header);

#endif
