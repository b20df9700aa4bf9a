/* What a handle's state and data mean to the library. */
#ifndef CTR_WRITE_HANDLE_H
#define CTR_WRITE_HANDLE_H

#include <libcounter.h>

#include "write/atomic.h"

enum ctr_handle_state { CTR_HANDLE_UNBOUND, CTR_HANDLE_BOUND, CTR_HANDLE_SINK };

#define CTR_SINK_HANDLE                                                                            \
    {                                                                                              \
        .rseq_offset = CTR_NO_RSEQ_, .state = CTR_HANDLE_SINK                                      \
    }

/* Binds the handle if need be. Returns false for a sink. */
static inline bool ctr_handle_is_published(struct ctr_handle *handle)
{
    if (unlikely(follow(&handle->state) == CTR_HANDLE_UNBOUND))
        ctr_handle_bind(handle);
    return follow(&handle->state) == CTR_HANDLE_BOUND;
}

#endif
