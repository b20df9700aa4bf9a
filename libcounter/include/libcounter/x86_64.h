/* Part of <libcounter.h>: the restartable add on x86-64. Not for direct use. */
#ifndef LIBCOUNTER_X86_64_H
#define LIBCOUNTER_X86_64_H

#include "handle.h"

/*
 * Goes before a comparison and its jump, which together are at most this long. Intel processors
 * from Skylake to Comet Lake decode such a pair anew each time if it meets a 32-byte boundary,
 * which costs more than the no-op that moves it past one.
 */
#define CTR_ALIGN_JUMP_(bytes) ".p2align 5, , " #bytes "\n\t"

/*
 * In the rseq area, cpu_id is at 4 and rseq_cs at 8. A section starts at label 1, and its last
 * instruction, at label 2, is its only store. The kernel is told that it ends one byte into that,
 * because -mlfence-after-load adds an instruction after it, where an abort would count twice. If
 * the thread is preempted or signalled in it, the kernel resumes at 4, which must follow glibc's
 * signature.
 *
 * 4 is inside the function, where debuggers and unwinders know their way, and needs no jump around
 * it: CTR_NO_RSEQ_ is the signature, so the test for it serves. After an abort its flags are stale,
 * and it either fails or tries again; both are right. The xor makes it fail after an abort at 1,
 * which is where a debugger's single step would otherwise come back to for ever.
 *
 * Each instruction is in both dialects, for -masm=intel.
 */
/* clang-format off */
#define CTR_RSEQ_BEGIN_                                                                            \
    CTR_RSEQ_DESCRIPTOR_("2f + 1")                                                                 \
    CTR_ALIGN_JUMP_(13)                                                                            \
    "{cmpl $0x53053053, %k[area]|cmp %k[area], 0x53053053}\n"                                      \
    "4:\tje %l[failed]\n\t"                                                                        \
    "{xorl %%eax, %%eax|xor eax, eax}\n\t"                                                         \
    "{leaq 3b(%%rip), %%rax|lea rax, [rip + 3b]}\n\t"                                              \
    "{movq %%rax, %%fs:8(%[area])|mov fs:[%[area] + 8], rax}\n"                                    \
    "1:\t"
/* clang-format on */

/*
 * Must follow a section on every way out. The kernel reads what rseq_cs points to at the thread's
 * next preemption, and kills the process if dlclose() has unmapped that meanwhile. AMD's processors
 * store a register sooner than a constant.
 */
CTR_INLINE_ void ctr_rseq_clear_(intptr_t area)
{
    __asm__ __volatile__("{movq %1, %%fs:8(%0)|mov fs:[%0 + 8], %1}" : : "r"(area), "r"(0L));
}

/*
 * Loads a field once `after` is known. The processor keeps loads in order.
 *
 * Compilers take an asm goto to write memory, and would load the handle at each turn of a loop. An
 * asm with one output that names no memory can be hoisted: even past a test for NULL, or the stores
 * that fill in the handle. So it is only for a static one, which is whole once it is loaded.
 */
#define CTR_LOAD_(value, handle, field, after, is_static)                                          \
    if (is_static)                                                                                 \
        __asm__("{mov %c2(%1), %0|mov %0, [%1 + %c2]}"                                             \
                : "=r"(value)                                                                      \
                : "r"(handle), "i"(offsetof(struct ctr_handle, field)), "ri"(after));              \
    else                                                                                           \
        __asm__("{mov %1, %0|mov %0, %1}" : "=r"(value) : "m"((handle)->field), "ri"(after))

CTR_INLINE_ void *ctr_load_data_(struct ctr_handle *handle, int is_static)
{
    void *data;

    CTR_LOAD_(data, handle, data, 0, is_static);
    return data;
}

/* An unregistered thread's cpu_id is negative, and so as an unsigned number fails the bound. */
CTR_INLINE_ int ctr_rseq_add_(struct ctr_handle *handle, uintptr_t cell, int64_t amount,
                              int is_static)
{
    intptr_t area;
    uint32_t stripes;

    CTR_LOAD_(area, handle, rseq_offset, 0, is_static);
    if (cell == CTR_OWN_CELL_) {
        CTR_LOAD_(cell, handle, cell, area, is_static);
    }
    CTR_LOAD_(stripes, handle, stripes, area, is_static);
    /* clang-format off */
    __asm__ goto(CTR_RSEQ_BEGIN_
                 "{movl %%fs:4(%[area]), %%eax|mov eax, fs:[%[area] + 4]}\n\t"
                 CTR_ALIGN_JUMP_(9)
                 "{cmpl %[stripes], %%eax|cmp eax, %[stripes]}\n\t"
                 "jae %l[failed]\n\t"
                 "{shll %[bits], %%eax|shl eax, %[bits]}\n"
                 "2:\t{addq %[amount], (%[cell], %%rax)|add qword ptr [%[cell] + rax], %[amount]}"
                 :
                 : [area] "r"(area), [bits] "i"(CTR_STRIPE_BITS_), [cell] "r"(cell),
                   [stripes] "r"(stripes), [amount] "er"(amount)
                 : "rax", "cc"
                 : failed);
    /* clang-format on */
    ctr_rseq_clear_(area);
    return 1;
failed:
    if (area != CTR_NO_RSEQ_)
        ctr_rseq_clear_(area);
    return 0;
}

#endif
