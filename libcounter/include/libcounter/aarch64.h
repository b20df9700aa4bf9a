/* Part of <libcounter.h>: the restartable add on aarch64. Not for direct use. */
#ifndef LIBCOUNTER_AARCH64_H
#define LIBCOUNTER_AARCH64_H

#include "handle.h"

/*
 * The same labels as in x86_64.h, but that 2 follows the store; with the rseq area's address in x15
 * and the CPU in w16. Every failure goes by way of 4, because a conditional branch may not reach a
 * cold part of the function.
 */
#define CTR_RSEQ_BEGIN_                                                                            \
    CTR_RSEQ_DESCRIPTOR_("2f")                                                                     \
    "mrs x15, tpidr_el0\n\t"                                                                       \
    "add x15, x15, %[area]\n\t"                                                                    \
    "adrp x16, 3b\n\t"                                                                             \
    "add x16, x16, :lo12:3b\n\t"                                                                   \
    "str x16, [x15, #8]\n"                                                                         \
    "1:\tldr w16, [x15, #4]\n\t"

#define CTR_RSEQ_END_                                                                              \
    "2:\tb 5f\n\t"                                                                                 \
    ".inst 0xd428bc00\n"                                                                           \
    "4:\tstr xzr, [x15, #8]\n\t"                                                                   \
    "b %l[failed]\n"                                                                               \
    "5:\tstr xzr, [x15, #8]"

CTR_INLINE_ void *ctr_load_data_(struct ctr_handle *handle, int is_static)
{
    (void)is_static;
    return __atomic_load_n(&handle->data, __ATOMIC_RELAXED);
}

CTR_INLINE_ int ctr_rseq_add_(struct ctr_handle *handle, uintptr_t cell, int64_t amount,
                              int is_static)
{
    intptr_t area = __atomic_load_n(&handle->rseq_offset, __ATOMIC_RELAXED);

    (void)is_static;
    if (__builtin_expect(area == CTR_NO_RSEQ_, 0))
        return 0;
    /* An address that depends on area orders the loads, and unlike ldar waits for no store. */
    __asm__("eor x16, %1, %1\n\tadd %0, %0, x16" : "+r"(handle) : "r"(area) : "x16");
    if (cell == CTR_OWN_CELL_)
        cell = handle->cell;
    __asm__ goto(CTR_RSEQ_BEGIN_ "cmp w16, %w[stripes]\n\t"
                                 "b.hs 4f\n\t"
                                 "add x16, %[cell], x16, lsl %[bits]\n\t"
                                 "ldr x17, [x16]\n\t"
                                 "add x17, x17, %[amount]\n\t"
                                 "str x17, [x16]\n" CTR_RSEQ_END_
                 :
                 : [area] "r"(area), [bits] "i"(CTR_STRIPE_BITS_), [cell] "r"(cell),
                   [stripes] "r"(handle->stripes), [amount] "rI"(amount)
                 : "x15", "x16", "x17", "cc"
                 : failed);
    return 1;
failed:
    return 0;
}

#endif
