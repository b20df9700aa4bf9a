/* Part of <libcounter.h>: the inline update, and the choice of architecture. Not for direct use. */
#ifndef LIBCOUNTER_UPDATE_H
#define LIBCOUNTER_UPDATE_H

#include "handle.h"

/* Defines the series of a static handle, if that has not been done. */
CTR_API_ void ctr_handle_bind(struct ctr_handle *handle);
/* The add that always works: it binds the handle, and uses an atomic instruction. */
CTR_API_ void ctr_handle_add(struct ctr_handle *handle, int64_t amount);
/* The same, for the thread whose struct ctr_thread is at this offset: it may be given a cell. */
CTR_API_ void ctr_handle_add_for(struct ctr_handle *handle, int64_t amount, intptr_t thread);
/* Tells readers that a counter was given a negative amount. */
CTR_API_ void ctr_handle_refuse(struct ctr_handle *handle) __attribute__((__cold__));
/* The add that always works, for a process gauge. */
CTR_API_ void ctr_handle_add_to_share(struct ctr_handle *handle, int64_t amount);

/* Defines a static family, if that has not been done. */
CTR_API_ void ctr_handle_bind_family(struct ctr_family *family);
/* The handle of a family's series, of whichever kind. */
CTR_API_ void *ctr_handle_with(struct ctr_family *family, const char *const *values);

/*
 * Label 3, a struct rseq_cs for a sequence from label 1 up to end. A section of its own, in the
 * function's COMDAT group ("?"), lets the linker drop it with the function.
 */
#define CTR_RSEQ_DESCRIPTOR_(end)                                                                  \
    ".pushsection .data.rel.ro.ctr_rseq.%=, \"aw?\", @progbits\n\t"                                \
    ".balign 32\n"                                                                                 \
    "3:\t.quad 0, 1f, " end " - 1f, 4f\n\t"                                                        \
    ".popsection\n\t"

/*
 * Each architecture defines ctr_load_data_(), for a handle's data, and ctr_rseq_add_(), which
 * returns 0 if it added nothing. That adds to the handle's own cells if it is given this for a
 * cell.
 */
#define CTR_OWN_CELL_ 0

#if defined(__x86_64__) && defined(__LP64__)
#define CTR_RSEQ_ 1
#include "x86_64.h"
#define CTR_HAS_THREAD_CELLS_ 1
#include "thread.h"
#elif defined(__aarch64__) && defined(__AARCH64EL__) && defined(__LP64__)
#define CTR_RSEQ_ 1
#include "aarch64.h"
#else
#define CTR_RSEQ_ 0
#endif

#ifndef CTR_HAS_THREAD_CELLS_
#define CTR_HAS_THREAD_CELLS_ 0
#define CTR_THREAD_ 0
#endif

#if CTR_THREAD_
/* The thread's cell; or else the CPU's; or else the library, which may give the thread a cell. */
CTR_INLINE_ void ctr_update_(struct ctr_handle *handle, int64_t amount, int is_static)
{
    intptr_t thread;

    /* If this were passed on, a loop would keep the handle in registers for its rare path. */
    (void)is_static;
    if (__builtin_expect(ctr_thread_add_(handle, amount), 1))
        return;
    thread = ctr_thread_offset_();
    if (__builtin_expect(ctr_count_down_(thread), 1) &&
        __builtin_expect(ctr_rseq_add_(handle, CTR_OWN_CELL_, amount, 0), 1))
        return;
    ctr_handle_add_for(handle, amount, thread);
}
#else
CTR_INLINE_ void ctr_update_(struct ctr_handle *handle, int64_t amount, int is_static)
{
#if CTR_RSEQ_
    if (__builtin_expect(ctr_rseq_add_(handle, CTR_OWN_CELL_, amount, is_static), 1))
        return;
#else
    (void)is_static;
#endif
    ctr_handle_add(handle, amount);
}
#endif

/*
 * A process gauge's data is the address of a word that a fork wipes. If the word is above 0, it is
 * the cell of this process's share. Each address depends on the load before, which orders them.
 */
CTR_INLINE_ void ctr_update_share_(struct ctr_handle *handle, int64_t amount, int is_static)
{
#if CTR_RSEQ_
    intptr_t *word = CTR_CAST_(intptr_t *, ctr_load_data_(handle, is_static));

    if (__builtin_expect(word != CTR_NULL_, 1)) {
        intptr_t cell = __atomic_load_n(word, __ATOMIC_RELAXED);

        if (__builtin_expect(cell > 0, 1) &&
            __builtin_expect(ctr_rseq_add_(handle, CTR_CAST_(uintptr_t, cell), amount, is_static),
                             1))
            return;
    }
#else
    (void)is_static;
#endif
    ctr_handle_add_to_share(handle, amount);
}

/* For the handle of a CTR_DEFINE_ macro alone. kind is a constant, so one branch is compiled. */
CTR_INLINE_ void ctr_static_add_(struct ctr_handle *handle, int kind, int64_t amount)
{
    if (kind == CTR_PROCESS_GAUGE_)
        ctr_update_share_(handle, amount, 1);
    else if (kind == CTR_GAUGE_ || __builtin_expect(amount >= 0, 1))
        ctr_update_(handle, amount, 1);
    else
        ctr_handle_refuse(handle);
}

CTR_INLINE_ void ctr_counter_add(struct ctr_counter *counter, int64_t amount)
{
    if (__builtin_expect(amount >= 0, 1))
        ctr_update_(&counter->handle, amount, 0);
    else
        ctr_handle_refuse(&counter->handle);
}

CTR_INLINE_ void ctr_gauge_add(struct ctr_gauge *gauge, int64_t amount)
{
    ctr_update_(&gauge->handle, amount, 0);
}

CTR_INLINE_ void ctr_gauge_sub(struct ctr_gauge *gauge, int64_t amount)
{
    ctr_update_(&gauge->handle, ctr_negate_(amount), 0);
}

CTR_INLINE_ void ctr_process_gauge_add(struct ctr_process_gauge *gauge, int64_t amount)
{
    ctr_update_share_(&gauge->handle, amount, 0);
}

CTR_INLINE_ void ctr_process_gauge_sub(struct ctr_process_gauge *gauge, int64_t amount)
{
    ctr_update_share_(&gauge->handle, ctr_negate_(amount), 0);
}

#endif
