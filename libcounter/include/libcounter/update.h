/* Part of <libcounter.h>: the inline update, and the choice of architecture. Not for direct use. */
#ifndef LIBCOUNTER_UPDATE_H
#define LIBCOUNTER_UPDATE_H

#include "handle.h"

/* Defines the series of a static handle, if that has not been done. */
CTR_API void ctr_handle_bind(struct ctr_handle *handle);
/* The add that always works: it binds the handle, and uses an atomic instruction. */
CTR_API void ctr_handle_add(struct ctr_handle *handle, int64_t amount);

/* Each defines ctr_rseq_add_(), which returns 0 if it added nothing. */
#if defined(__x86_64__) && defined(__LP64__)
#define CTR_RSEQ_ 1
#include "x86_64.h"
#elif defined(__aarch64__) && defined(__AARCH64EL__) && defined(__LP64__)
#define CTR_RSEQ_ 1
#include "aarch64.h"
#else
#define CTR_RSEQ_ 0
#endif

CTR_INLINE_ void ctr_update_(struct ctr_handle *handle, int64_t amount)
{
#if CTR_RSEQ_
    if (__builtin_expect(ctr_rseq_add_(handle, amount), 1))
        return;
#endif
    ctr_handle_add(handle, amount);
}

/* The library compiles these same bodies into its exported functions. */
#ifndef CTR_UPDATE_
#define CTR_UPDATE_ CTR_INLINE_
#endif

CTR_UPDATE_ void ctr_counter_add(struct ctr_counter *counter, int64_t amount)
{
    if (__builtin_expect(amount >= 0, 1))
        ctr_update_(&counter->handle, amount);
}

CTR_UPDATE_ void ctr_gauge_add(struct ctr_gauge *gauge, int64_t amount)
{
    ctr_update_(&gauge->handle, amount);
}

CTR_UPDATE_ void ctr_gauge_sub(struct ctr_gauge *gauge, int64_t amount)
{
    int64_t negated;

    (void)__builtin_sub_overflow(0, amount, &negated);
    ctr_update_(&gauge->handle, negated);
}

#endif
