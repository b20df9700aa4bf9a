/*
 * What a handle's fields mean to the library. They are stored once.
 *
 *   kind               cell                        data
 *   counter, gauge     its cell in stripe 0        0, until it is hot: see libcounter/thread.h
 *   histogram, timer   the same, for open spans    a struct ctr_rows
 *   process gauge      the offset of its record    a word that a fork wipes: see process_gauge.c
 *   value              the offset of its record    where it is set, which can change: see value.c
 */
#ifndef CTR_WRITE_HANDLE_H
#define CTR_WRITE_HANDLE_H

#include <libcounter.h>

#include "format/layout.h"
#include "write/atomic.h"

/*
 * A sink stands for a series that could not be published. It discards updates, and reads as 0. The
 * state of a bound handle is CTR_HANDLE_BOUND plus its slot's index in its block.
 */
enum ctr_handle_state { CTR_HANDLE_UNBOUND, CTR_HANDLE_SINK, CTR_HANDLE_BOUND };

#define CTR_SINK_HANDLE                                                                            \
    {                                                                                              \
        .rseq_offset = CTR_NO_RSEQ_, .state = CTR_HANDLE_SINK                                      \
    }

/* A sink of any kind. */
extern __attribute__((visibility("hidden"))) struct ctr_handle ctr_sink;

/* Any data must be there already. Threads that race store the same values. */
void ctr_handle_bind_to(struct ctr_handle *handle, uintptr_t cell, uint32_t slot);

/* Binds the handle if need be. Returns false for a sink. */
static inline bool ctr_handle_is_published(struct ctr_handle *handle)
{
    if (unlikely(follow(&handle->state) == CTR_HANDLE_UNBOUND))
        ctr_handle_bind(handle);
    return follow(&handle->state) >= CTR_HANDLE_BOUND;
}

#endif
